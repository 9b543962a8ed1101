#include "support/recording/recorded_times.hpp"

#include "formats/profile/profile_json.hpp"

namespace kp {

RecordedTimes::RecordedTimes(const Context& context, Wants& wants)
    : position(context.position),
      calls(context),
      devices(context),
      run_(context.run),
      wants_(wants) {
  wants.events = kKinds | kMemory;
  wants.timed = kKinds;
  wants.fenced = kKernels | kRegions;
  wants.device_times_replace_fences = true;
  wants.allocation_sites = true;
  wants.takes_samples = wants.has_steady_cost = true;
}

Profile RecordedTimes::describe(CallTree tree, const Report& report) const {
  const Process& process = run_.process;
  Profile profile;
  profile.identity = {process.run, process.launch, process.program()};
  profile.command = process.command;
  profile.tags = run_.facts.tags;
  profile.pid = process.id;
  profile.rank_count = process.rank_count.value_or(1);
  profile.started = seconds(run_.start + run_.unix_offset);
  profile.timing = run_.head.timing_for(wants_);
  profile.devices = devices.devices();
  profile.sampled = calls.is_sampled();
  profile.ending = report.occasion;
  profile.tree = std::move(tree);
  profile.ranks.push_back({process.rank.value_or(0), process.host, profile.tree[kRoot].time, 0,
                           peak_resident_bytes(), run_.facts.host_threads});
  return profile;
}

Merged RecordedTimes::merge_over_ranks(const Report& report, std::string_view topic,
                                       const std::function<std::vector<Profile*>()>& parts) {
  // After a signal or an `exit`, the other ranks cannot be counted on to join in.
  const auto place =
      report.occasion == Occasion::finalize ? place_in_world(run_.process) : std::nullopt;
  if (place) run_.head.set_rank(place->rank, place->size);
  if (!place || !waits_for_ranks_) return Merged::alone;
  const std::vector<Profile*> own = parts();
  // Other ranks' labels arrive as UTF-8, so ours must be made to match.
  for (Profile* part : own) *part = profile_from_json(to_json(*part));
  const auto pack = [&] {
    std::string all;
    for (const Profile* part : own) all.append(to_json(*part)).push_back('\0');
    return all;
  };
  const auto absorb = [&](const std::string& theirs) {
    const std::vector<std::string> texts = split(theirs, std::string_view("\0", 1));
    for (std::size_t i = 0; i < own.size(); ++i) own[i]->merge(profile_from_json(texts.at(i)));
  };
  const Merged merged = reduce_over_world(run_, *place, topic, pack, absorb);
  waits_for_ranks_ = merged != Merged::alone;  // Ranks that did not come are not waited for twice.
  return merged;
}

}  // namespace kp
