// What a reader must know to trust the figures.
#include <array>
#include <set>

#include "render/names.hpp"
#include "sections/sections.hpp"

namespace kp {
namespace {

/// The ranks that the launch had and no file speaks for, such as `2, 5-7`.
std::string missing_ranks(const Program& program) {
  if (program.rank_count == 1) return {};  // The launcher did not tell the size.
  std::set<std::int64_t> bounds{program.rank_count};
  for (const RankProfile& rank : program.profile->ranks) bounds.insert(rank.rank);
  for (const FlightRecord& record : program.flight_records) bounds.insert(record.rank);
  bounds.insert(program.ranks_elsewhere.begin(), program.ranks_elsewhere.end());
  std::vector<std::string> gaps;
  std::int64_t next = 0;
  for (const std::int64_t present : bounds) {
    if (present == next + 1) gaps.push_back(std::to_string(next));
    if (present > next + 1) gaps.push_back(formatted("{}-{}", next, present - 1));
    next = present + 1;
  }
  return joined(gaps, ", ");
}

void note_ranks(const Program& program, std::vector<std::string>& notes) {
  std::set<int> unprofiled;
  for (const FlightRecord& record : program.flight_records) unprofiled.insert(record.rank);
  for (const RankProfile& rank : program.profile->ranks) unprofiled.erase(rank.rank);
  if (!unprofiled.empty()) {
    notes.push_back(
        formatted("Ranks {} of {} left flight records but no profile, so the figures lack them.",
                  ranks_text({unprofiled.begin(), unprofiled.end()}), program.rank_count));
  }
  if (program.is_abridged) {
    notes.push_back(formatted(
        "So as not to hold the job's nodes, this summary stopped after {} of {} ranks. The command "
        "at its end reads them all.",
        count_text(static_cast<double>(program.profile->ranks.size())),
        count_text(program.rank_count)));
  } else if (const std::string gaps = missing_ranks(program); !gaps.empty())
    notes.push_back(formatted("No profile for ranks {} of {}.", gaps, program.rank_count));
  if (!program.ranks_elsewhere.empty()) {
    notes.push_back(formatted("Ranks {} of this launch ran another program.",
                              ranks_text(program.ranks_elsewhere)));
  }
}

std::string where_it_stopped(const ProgramReport& report) {
  const CallTree& tree = report.tree;
  std::vector<std::uint64_t> open_below(tree.size());
  for (NodeId id = 1; id < tree.size(); ++id) open_below[tree[id].parent] += tree[id].unfinished;
  std::vector<std::string> places;
  for (NodeId id = 1; id < tree.size() && places.size() < 3; ++id) {
    if (tree[id].unfinished > open_below[id])
      places.push_back(formatted("\"{}\"", shortened(report.name_of(id), 48)));
  }
  return places.empty() ? "" : " in " + joined(places, " and ");
}

std::string why_partial(const ProgramReport& report) {
  const Profile& profile = report.profile;
  if (profile.ending == Occasion::abrupt) return "the run was cut short";
  if (profile.ending != Occasion::checkpoint)
    return "the run was stopped by a signal" + where_it_stopped(report);
  return profile.ends.empty() ? "a checkpoint of a run that was still going, or has been killed"
                              : "some of it is only a checkpoint";
}

/// Such as `kernels and allocations`.
std::string events_named(KindSet kinds) {
  constexpr std::array<std::pair<KindSet, const char*>, 7> kNames{{{kKernels, "kernels"},
                                                                   {kRegions, "regions"},
                                                                   {kCopies, "copies"},
                                                                   {kFences, "fences"},
                                                                   {kMemory, "allocations"},
                                                                   {kSections, "sections"},
                                                                   {kMarks | kDualViews, "marks"}}};
  std::vector<std::string> names;
  for (const auto& [set, name] : kNames) {
    if ((kinds & set) != 0) names.emplace_back(name);
  }
  std::string last = names.empty() ? "other events" : names.back();
  if (names.size() < 2) return last;
  names.pop_back();
  return joined(names, ", ") + " and " + last;
}

void note_missed_events(const MissedEvents& missed, std::vector<std::string>& notes) {
  if (missed.was_paused) {
    notes.emplace_back(
        "The program paused the tools. That time counts as the open region's own, and Views that "
        "came and went in it are in no figure.");
  }
  if (const KindSet kinds = missed.interrupted & ~missed.lost; kinds != 0) {
    notes.push_back(formatted(
        "The program set callbacks of its own for {}, and both it and the tools got the events. "
        "Only what began and ended in the {} before the tools noticed is in no figure.",
        events_named(kinds), time_text(missed.interrupted_time)));
  }
  if (const KindSet kinds = missed.lost & ~kMemory; kinds != 0) {
    notes.push_back(formatted(
        "The program took the callbacks for {} from the tools, so how many there were is unknown.",
        events_named(kinds)));
  }
}

std::string origin_of(const Warning& warning, const ProgramReport& report) {
  if (report.program.rank_count == 1 && !report.has_ranks()) return "in the run";
  if (warning.ranks == 0) return "in the run";
  if (warning.ranks == 1) return formatted("on rank {}", warning.first_rank);
  return formatted("on rank {} and {} more", warning.first_rank, warning.ranks - 1);
}

}  // namespace

std::string note_on_cores(const ProgramReport& report) {
  const Contention& it = report.contention;
  if (!it.matters()) return {};
  return formatted(
      "Do not trust these times: {} had no core for {} of the run, since {}. Findings that this "
      "could explain are withheld.",
      report.has_ranks() ? formatted("rank {}", it.rank) : "the program", percent_text(it.share),
      it.crowding ? "the job's own threads share processors"
                  : "other threads or programs had the cores");
}

std::vector<std::string> notes_on(const ProgramReport& report) {
  const Profile& profile = report.profile;
  std::vector<std::string> notes;
  if (profile.has_no_figures()) {
    return {profile.ends.empty()
                ? "This run has left no figures: it is in its first seconds, or was killed in them."
                : "It ended before its first checkpoint, so there are no figures."};
  }
  if (profile.is_partial()) {
    notes.push_back(formatted("Partial: {}. Waiting and uneven ranks cannot be judged from it.",
                              why_partial(report)));
  }
  note_ranks(report.program, notes);
  if (profile.sampled)
    notes.emplace_back("Sampled: call counts are exact; figures marked ~ are estimates.");
  if (profile.gpu.fence_latency) {
    notes.push_back(formatted(
        "The GPU gave no times, so some launches of each kernel were fenced, and {} was taken out "
        "of each for the fence. Work that is no Kokkos kernel shows only as waiting.",
        time_text(*profile.gpu.fence_latency)));
  } else if (profile.gpu.has_gaps()) {
    notes.emplace_back(
        "Counts are exact; device times marked ~ are estimates, and ? is work that no window saw. "
        "`kp run --exact` records everything.");
  }
  if (!profile.gpu.counters.empty())
    notes.emplace_back(
        "Launches whose counters were read count at the mean time of the others. Shares and "
        "findings leave the tools' time out of the run.");
  if (!profile.knows(key::kKernelTime))
    notes.emplace_back("Unfenced: kernel times on the device are launch times only.");
  if (report.whole_time > 1.01 * report.time) {
    notes.push_back(formatted(
        "{} add up to {}, more than the run. The tables' shares are of that sum, and the "
        "headline's "
        "parts are scaled to fit.",
        report.has_sampled_times ? "The estimates" : "Threads ran side by side, and their times",
        time_text(report.whole_time)));
  }
  if (!profile.knows(key::kHostTime)) {
    notes.push_back(
        formatted("Work that was not seen counts as the time of the region round it, since {}.",
                  profile.coverage_of(key::kHostTime).why));
  }
  if (std::any_of(profile.tree.nodes().begin(), profile.tree.nodes().end(), is_graph)) {
    notes.push_back(
        formatted("Kokkos announces no kernel of a graph, so \"{}\" has all the time from each "
                  "submit to the next event.",
                  kGraphName));
  }
  if (profile.host.was_counted && uses_a_gpu(profile) && profile.gpu.resources.empty())
    notes.emplace_back("GPU kernels get verdicts only from cuda-activity, which recorded none.");
  if (profile.missed) note_missed_events(*profile.missed, notes);
  if (!profile.coverage_of(key::kAllocations).is_exact() && report.memory.has_peaks)
    notes.push_back(
        formatted("Some allocations were not seen, so the peaks may be too low. {}", kWhyUnseen));
  if (!profile.knows(key::kFrees)) {
    notes.push_back(formatted(
        "Frees were not seen, so leaks are unknown and the peaks may be too high. {}", kWhyUnseen));
  }
  for (const auto& [text, warning] : profile.warnings)
    notes.push_back(formatted("Warning {}: {}", origin_of(warning, report), text));
  if (report.program.is_guessed)
    notes.emplace_back(
        "These files do not name their launch, so their start times tell which belong together.");
  return notes;
}

}  // namespace kp
