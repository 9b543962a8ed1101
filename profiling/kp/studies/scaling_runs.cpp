// Which runs can be compared for scaling, and which of them repeat one another.
#include <algorithm>
#include <map>
#include <set>

#include "figures/trends.hpp"
#include "inputs/problems.hpp"
#include "render/units.hpp"
#include "runtime/base/text.hpp"
#include "studies/scaling.hpp"

namespace kp {
namespace {

std::string listed(const std::set<std::string>& texts) {
  std::vector<std::string> quoted;
  for (const std::string& text : texts) {
    if (quoted.size() < 4) quoted.push_back(in_quotes(text));
  }
  return joined(quoted, ", ") + (texts.size() > quoted.size() ? ", ..." : "");
}

std::string arguments_of(const Program& run) {
  return run.command.empty() ? "" : joined({run.command.begin() + 1, run.command.end()}, " ");
}

void refuse_unless_comparable(const std::vector<RunsOfASize>& sizes, bool has_left_some_out) {
  if (sizes.empty()) fail("none of these runs is complete");
  if (sizes.front().size.workers() == sizes.back().size.workers()) {
    fail(
        "all these {}runs are of one size ({}); scaling takes different numbers of ranks, threads "
        "or GPUs, and kp diff compares runs of one size",
        has_left_some_out ? "complete " : "", sizes.front().size.text());
  }
  for (const RunsOfASize& it : sizes) {
    if (it.size.has_gpus() != sizes.front().size.has_gpus())
      fail("some of these runs are on GPUs and some are not, so they have no size in common");
    std::set<std::string> arguments;
    for (const Program* run : it.runs) arguments.insert(arguments_of(*run));
    if (arguments.size() > 1) {
      fail(
          "the runs on {} have different arguments ({}), so they are no repeats; name those of one "
          "case, or pick one of each run's programs with --program NUMBER",
          it.size.text(), listed(arguments));
    }
  }
}

void note_what_misleads(const std::vector<RunsOfASize>& sizes, bool is_weak,
                        std::vector<std::string>& notes) {
  std::set<std::string> arguments;
  std::set<Timing> timings;
  bool hides_mpi = false;
  for (const RunsOfASize& it : sizes) {
    const Profile& run = it.median();
    arguments.insert(arguments_of(*it.runs.front()));
    timings.insert(run.timing);
    hides_mpi = hides_mpi || (it.size.ranks > 1 && !run.knows(key::kMpiCalls));
    if (it.size.has_gpus() && it.size.gpus < it.size.ranks) {
      notes.push_back(formatted("On {}, ranks {} a GPU, so the size counts the ranks.",
                                it.size.text(), it.size.gpus ? "share" : "may share"));
    }
    const double displaced = ratio(time_without_core(run).value_or(0), wall_time_of(run));
    if (displaced > 0.05) {
      notes.push_back(
          formatted("On {}, a rank had no core for {} of the run: the machine was busy, or has too "
                    "few cores.",
                    it.size.text(), percent_text(std::min(displaced, 1.0))));
    }
  }
  if (arguments.size() > 1 && !is_weak) {
    notes.push_back(
        formatted("The arguments differ ({}). If the problem grows with the run, use --weak.",
                  listed(arguments)));
  }
  if (timings.size() > 1) notes.emplace_back("The runs differ in how their kernels were timed.");
  if (hides_mpi)
    notes.emplace_back("MPI was not measured, so its time counts as that of the region round it.");
}

}  // namespace

RunSize run_size_of(const Profile& profile) {
  RunSize size{static_cast<int>(profile.ranks.size()), 1, 0, !uses_a_device(profile)};
  for (const RankProfile& rank : profile.ranks) {
    if (size.is_on_cores) size.threads = std::max(size.threads, rank.threads);
  }
  if (!uses_a_gpu(profile)) return size;
  std::set<std::pair<std::string_view, std::string_view>> cards;
  bool is_certain = true;
  for (const RankProfile& rank : profile.ranks) {
    for (const std::string& card : rank.gpus) cards.emplace(rank.host, card);
    if (!rank.gpus.empty()) continue;
    // A launcher may show each rank another card under the same number.
    for (const std::string& device : rank.devices) {
      if (is_a_gpu(device) && !cards.emplace(rank.host, device).second) is_certain = false;
    }
  }
  size.gpus =
      is_certain && !cards.empty() ? std::optional(static_cast<int>(cards.size())) : std::nullopt;
  return size;
}

double wall_time_of(const Profile& profile) { return profile.tree[kRoot].rank_time.max; }

std::vector<RunsOfASize> sort_by_size(const std::vector<Program>& runs, bool is_weak,
                                      std::vector<std::string>& notes) {
  std::set<std::string> names;
  for (const Program& run : runs) names.insert(run.name);
  if (names.size() > 1)
    fail("these runs are of different programs ({}); --program NAME picks one", listed(names));
  std::map<std::pair<double, int>, RunsOfASize> by_size;
  for (const Program& run : runs) {
    const Profile& profile = *run.profile;
    if (profile.is_partial() || profile.has_failed() || run.lacks_ranks()) {
      notes.push_back(formatted("A run in {} is left out, since {}.", in_quotes(run.folder),
                                run.lacks_ranks()      ? "some of its ranks left no profile"
                                : profile.is_partial() ? "it is partial"
                                                       : "it failed"));
      continue;
    }
    const RunSize size = run_size_of(profile);
    by_size.try_emplace({size.workers(), size.ranks}, RunsOfASize{size, {}})
        .first->second.runs.push_back(&run);
  }
  std::vector<RunsOfASize> sizes;
  for (auto& [key, it] : by_size) {
    std::stable_sort(it.runs.begin(), it.runs.end(), [](const Program* a, const Program* b) {
      return wall_time_of(*a->profile) < wall_time_of(*b->profile);
    });
    sizes.push_back(std::move(it));
  }
  refuse_unless_comparable(sizes, !notes.empty());
  note_what_misleads(sizes, is_weak, notes);
  return sizes;
}

}  // namespace kp
