// Says which kinds of fault a run could find, and which it could not.
#pragma once

#include "traps.hpp"
#include "views.hpp"

namespace kp::check {

struct Scope {
  const Settings& settings;
  const Views& views;
  const Traps& traps;
  std::uint64_t unwatched_kernels;
  bool uses_cuda;
  bool has_checked_fences;
  bool follows_dual_views;
};

inline void describe_guards(const Scope& scope, FaultLog& log) {
  constexpr const char* kOtherwise =
      "reads just beside a View show only if their value reaches a result";
  if (const std::uint64_t count = scope.views.count_unguarded(); count > 0) {
    log.result.skipped[formatted(
        "Views with canaries but no guards, as when over {} are live or small ones come too fast",
        kMostGuardedBlocks)] = count;
  }
  if (const char* obstacle = scope.traps.watch.obstacle()) {
    log.add_note(
        formatted("The Views' edges were not watched, since {}. So {}.", obstacle, kOtherwise));
  } else if (scope.unwatched_kernels > 0) {
    log.result.skipped[formatted("Kernels that were never watched, so that {}", kOtherwise)] =
        scope.unwatched_kernels;
  }
}

inline void describe_scope(const Scope& scope, FaultLog& log) {
  Result& result = log.result;
  result.uses_cuda = scope.uses_cuda;
  result.has_filled_integers = scope.views.has_filled_integers();
  result.sought = {"NaNs and infinities"};
  result.not_sought.clear();
  const auto add = [&](const std::string& kind, bool is_sought, std::string_view why_not) {
    if (is_sought) return result.sought.push_back(kind);
    result.not_sought.push_back(why_not.empty() ? kind : formatted("{} ({})", kind, why_not));
  };
  add("reads before writes", scope.settings.flag(kFill), "--no-fill");

  std::string obstacle = scope.traps.obstacle();
  if (obstacle.empty() && scope.views.count_unguarded() > 0 && !scope.views.has_guarded_any())
    obstacle = "no View came from the usual new or malloc";
  add(scope.uses_cuda ? "stray accesses on the host" : "stray accesses", obstacle.empty(),
      obstacle);
  if (obstacle.empty()) {
    describe_guards(scope, log);
  } else if (!scope.traps.stands_back()) {
    add("writes just beside the host's Views", true, {});
  }
  if (scope.uses_cuda) {
    add("writes just beside CUDA's Views", scope.settings.flag(kGuards), "--no-guards");
    add("other stray accesses on the GPU", false, {});
    add("crashes of the GPU", true, {});
    add("missing fences before MPI", scope.has_checked_fences, {});
  }
  add("deadlocks inside kernels", true, {});
  add("differences from a record", !scope.settings.text(kAgainst).empty(), "--against");
  add("stale DualViews", scope.follows_dual_views && (result.dual_views > 0 || scope.uses_cuda),
      scope.follows_dual_views ? "in a build for CPUs, both sides are one allocation"
                               : "that takes a look at every launch");
  const bool seeks_races = result.races && result.races->checked() > 0;
  add(seeks_races ? "races in host kernels" : "races", seeks_races,
      result.races ? result.races->obstacle : "--races");
  if (seeks_races) add("races within teams of one thread, which Kokkos::AUTO gives", false, {});
  add("wrong indices that stay inside a View", false, {});
}

}  // namespace kp::check
