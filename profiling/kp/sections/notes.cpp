#include "sections/notes.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <set>

#include "figures/gpu_kernels.hpp"
#include "render/names.hpp"
#include "runtime/base/text.hpp"

namespace kp {
namespace {

constexpr std::string_view kWhyUnseen =
    "That happens when the program puts callbacks of its own in place of the tools', or pauses the "
    "tools.";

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
  if (const std::string gaps = missing_ranks(program); !gaps.empty())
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

std::string size_of(const ProgramReport& report) {
  std::string text = time_text(report.time) + (report.has_ranks() ? "" : " in all");
  if (report.has_ranks()) append(text, " on {} ranks", report.profile.ranks.size());
  if (report.host_threads > (report.is_on_device ? 1 : 0)) {
    append(text, ", with {}{}",
           counted(static_cast<std::size_t>(report.host_threads), "host thread"),
           report.has_ranks() ? " each" : "");
  }
  return text + (report.has_ranks() ? " (figures are means per rank):" : ":");
}

}  // namespace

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
  if (profile.gpu.has_gaps()) {
    notes.emplace_back(
        "Counts are exact; device times marked ~ are estimates, and ? is work that no window saw. "
        "`kp run --exact` records everything.");
  }
  if (!profile.gpu.counters.empty())
    notes.emplace_back(
        "Launches whose counters were read count at the mean time of the others. Findings leave "
        "the tools' time out of the run.");
  if (profile.timing == Timing::unfenced)
    notes.emplace_back("Unfenced: kernel times on the device are launch times only.");
  if (report.whole_time > 1.01 * report.time) {
    notes.push_back(
        formatted("{} add up to {}, more than the run. The tables' shares are of that sum, and the "
                  "headline's "
                  "parts are scaled to fit.",
                  profile.sampled ? "The estimates" : "Threads ran side by side, and their times",
                  time_text(report.whole_time)));
  }
  if (profile.missed) note_missed_events(*profile.missed, notes);
  if (report.memory.misses_allocations && report.memory.has_peaks)
    notes.push_back(
        formatted("Some allocations were not seen, so the peaks may be too low. {}", kWhyUnseen));
  if (report.memory.misses_frees) {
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

std::vector<std::string> headline_of(const ProgramReport& report) {
  std::vector<std::string> parts;
  std::vector<std::string> lines{size_of(report), ""};
  for (const PartName& name : kParts) {
    const Amount& time = report.account()[name.part];
    const std::string& reason = report.unmeasured[name.part];
    if (!time.is_known()) {
      if (name.part != Part::mpi_wait && name.part != Part::mpi_transfer)
        lines.push_back(formatted("The time {} is unknown: {}.", name.phrase, reason));
      if (name.part == Part::mpi_wait && report.program.rank_count > 1)
        lines.push_back(formatted("The time in MPI is unknown, and in the last part: {}.", reason));
      continue;
    }
    if (name.part == Part::device_wait && !report.is_on_device) continue;
    const bool only_launches = name.part == Part::kernels && report.is_on_device &&
                               report.profile.timing != Timing::fenced;
    parts.push_back(
        formatted("{} ({}) {}", text_of(time, Unit::time),
                  text_of(report.account_shares[name.part], Unit::share),
                  only_launches ? "launching or running kernels on the host" : name.phrase));
  }
  lines[1] = joined(parts, ", ");
  if (report.account_shares[Part::mpi_wait].value >= 0.01) {
    lines.push_back(
        formatted("MPI's total is measured. Of the waiting, {} shows as a difference between "
                  "ranks; the rest may be slow transfers.",
                  time_text(report.certain_mpi_wait)));
  }
  for (const DeviceFigures& device : report.devices) {
    lines.push_back(
        formatted("{}: busy {}, idle {} between its first and last work; busy for {} of the run",
                  device.name, text_of({device.busy, device.basis}, Unit::time),
                  text_of({device.idle_between, device.basis}, Unit::time),
                  text_of({device.busy_share, device.basis}, Unit::share)));
  }
  if (std::string line = recording_line_of(report); !line.empty()) lines.push_back(std::move(line));
  return lines;
}

std::string memory_headline_of(const ProgramReport& report) {
  std::vector<std::string> peaks;
  for (const SpaceProfile& space : report.profile.spaces) {
    if (space.peak.bytes == 0) continue;
    peaks.push_back(
        formatted("{} {}{}", bytes_text(static_cast<double>(space.peak.bytes)), space.name,
                  report.has_ranks() ? formatted(" (rank {})", space.rank_peak.max_rank) : ""));
  }
  const std::string process = bytes_text(report.memory.process_peak);
  const bool has_no_views = report.profile.missed && !report.memory.misses_allocations;
  std::string text = "Peak memory: ";
  if (peaks.empty()) {
    append(text, "{} for Views; {} for the whole process", has_no_views ? "none" : "unknown",
           process);
  } else {
    append(text, "{}; {} for the whole process", joined(peaks, ", "), process);
  }
  for (const CopyDirection& it : report.directions) {
    if (it.type == CopyType::transfer)
      append(text, "; {} copied {} -> {}", bytes_text(it.bytes), it.from_space, it.to_space);
  }
  if (!peaks.empty() || has_no_views) return text;
  return text + formatted(". No allocation was seen. {}{}", kWhyUnseen,
                          report.memory.misses_allocations ? "" : " Or it has no Views.");
}

std::string fate_of(const FlightRecord& record) {
  const std::string signal = record.signal != 0 ? signal_text(record.signal) : "a signal";
  switch (record.state) {
    case flight::State::finalized:
      return "finished";
    case flight::State::exited:
      return "ended without Kokkos::finalize";
    case flight::State::signalled:
      return "stopped by " + signal;
    case flight::State::running:
      break;
  }
  if (record.signal == 0) return "still running, or killed";
  const bool is_crash = record.signal == SIGSEGV || record.signal == SIGBUS ||
                        record.signal == SIGFPE || record.signal == SIGABRT;
  if (is_crash && !record.outlived_signal) return "crashed with " + signal;
  return formatted("got {}, and was then still running, or killed", signal);
}

}  // namespace kp
