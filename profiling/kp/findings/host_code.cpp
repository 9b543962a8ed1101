// What the code of host kernels loses time on. All rules but the first need the CPU's samples.
#include <algorithm>

#include "findings/rules.hpp"
#include "inputs/examination.hpp"
#include "runtime/kokkos/names.hpp"

namespace kp {
namespace {

/// Less than this share of a kernel is not worth rewriting it for.
constexpr double kLeastShareOfKernel = 0.25;
/// What kernels that memory limits reach, such as a dot product or a sparse product.
constexpr double kUsualShareOfLimit = 0.8;

/// Stakes `share` of a kernel's time, but none that moving its data needs anyway.
template <class... Args>
void add_kernel(Finding& finding, const HostKernelFigures& kernel, double share, SpentParts parts,
                Savings& savings, fmt::format_string<const Args&...> pattern, const Args&... args) {
  if (is_kokkoss_own_kernel(kernel.label->name)) return;  // The user cannot rewrite it.
  if (const std::optional<KernelTraffic>& it = kernel.traffic; it && it->own_limit > 0)
    share = std::min(share, 1 - ratio(it->least_bytes, kUsualShareOfLimit * it->limit * it->time));
  if (!kernel.has_enough_samples || share < kLeastShareOfKernel) return;
  Place place{kernel.label->node};
  for (const NodeId id : kernel.nodes)
    place.seconds += savings.take(id, share * savings.left_at(id));
  if (const std::optional<SourcePlace> line = kernel.mix.hottest_line(parts))
    place.own_sources = SourceList{*line};
  finding.add(std::move(place), pattern, args...);
  finding.is_estimate = true;
}

}  // namespace

Finding unoptimised_build(const ProgramReport& report, Savings& savings) {
  Finding finding{"An unoptimised build", ""};
  finding.is_estimate = true;
  const bool has_checks = checks_bounds(report.profile);
  bool has_slow_code = false;
  for (NodeId id = 1; id < report.tree.size(); ++id) {
    if (!is_kernel(report.tree[id].kind)) continue;
    const bool is_slow = is_unoptimised(report.profile, id);
    if (!is_slow && !has_checks) continue;
    has_slow_code = has_slow_code || is_slow;
    // Code of -O0 takes some ten times as long, and code with checks about twice.
    const double share = is_slow ? 0.9 : 0.5;
    const double on_host = savings.take(id, share * savings.left_at(id));
    const double on_device = savings.take_on_device(id, share * report.paths[id].device_self);
    finding.add({id, on_host + on_device}, "The kernel {} {}", mention(report, id),
                !is_slow     ? "has its Views' bounds checked"
                : has_checks ? "was built with -O0, and has its Views' bounds checked"
                             : "was built with -O0");
  }
  if (has_slow_code)
    finding.cure = "Build with -O2 -g1, as CMAKE_BUILD_TYPE=RelWithDebInfo or Release do. ";
  if (has_checks) finding.cure += "Build Kokkos with Kokkos_ENABLE_DEBUG_BOUNDS_CHECK=OFF. ";
  finding.cure += "Until then, the other figures say little about the program.";
  return finding;
}

Finding atomics(const ProgramReport& report, Savings& savings) {
  Finding finding{"Time in atomics",
                  "Give each thread sums of its own, with a ScatterView or a parallel_reduce, or "
                  "let one thread own each element."};
  for (const HostKernelFigures& kernel : report.host_kernels) {
    const double share = kernel.mix.share({Spent::atomics});
    add_kernel(finding, kernel, share, {Spent::atomics}, savings,
               "{} spends {} of its time in locked instructions", named(kernel.label->shown_name),
               percent_text(share));
  }
  return finding;
}

Finding reference_counts(const ProgramReport& report, Savings& savings) {
  Finding finding{
      "Views copied within a kernel",
      "Each copy or subview of a View runs Kokkos's code for counting references, often with an "
      "atomic. Pass Views by const reference, or take subviews of one with the Unmanaged trait."};
  for (const HostKernelFigures& kernel : report.host_kernels) {
    const double seen = kernel.mix.share({Spent::reference_counts});
    if (seen < kLeastShareOfKernel) continue;
    add_kernel(finding, kernel, kernel.counting_share(), {Spent::reference_counts}, savings,
               "{} spends {} of its time counting references", named(kernel.label->shown_name),
               percent_text(seen));
  }
  return finding;
}

Finding small_tiles(const ProgramReport& report, Savings& savings) {
  Finding finding{"Tiles that are too small",
                  "Give the MDRangePolicy tile sizes as its third argument: the whole extent in "
                  "the last dimensions, and some thousand elements in all."};
  for (const HostKernelFigures& kernel : report.host_kernels) {
    const double in_tiles = kernel.mix.share({Spent::tiles});
    if (kernel.verdict != HostVerdict::overhead || 2 * in_tiles < kernel.kokkos_share()) continue;
    // Threads take tiles in turn, so small ones make them fight for cache lines. A thread that is
    // alone only has less fetched ahead, and keeps some of its waits.
    const double waiting = kernel.mix.share({Spent::sequential_wait});
    const double saved_waiting = report.host_threads > 1 ? waiting : waiting / 2;
    add_kernel(
        finding, kernel, kernel.kokkos_share() + saved_waiting, {}, savings,
        "{} spends {} of its time in Kokkos's code that finds the next tile{}",
        named(kernel.label->shown_name), percent_text(in_tiles),
        waiting >= 0.05 ? formatted(", and {} waiting for data", percent_text(waiting)) : "");
  }
  return finding;
}

Finding small_teams(const ProgramReport& report, Savings& savings) {
  Finding finding{"Teams with too little work",
                  "Give each team more work and make the league smaller. On a CPU, let "
                  "Kokkos::AUTO choose the team's size, or use a RangePolicy."};
  for (const HostKernelFigures& kernel : report.host_kernels) {
    // The loop over the league is among the launch's code.
    const double of_teams = kernel.mix.share({Spent::teams, Spent::team_barriers});
    if (kernel.verdict != HostVerdict::overhead || of_teams == 0) continue;
    const double share = of_teams + kernel.mix.share({Spent::launch});
    add_kernel(finding, kernel, share, {}, savings,
               "{} spends {} of its time in Kokkos's code for teams and their barriers",
               named(kernel.label->shown_name), percent_text(share));
  }
  return finding;
}

Finding scalar_loops(const ProgramReport& report, Savings& savings) {
  Finding finding{
      "A hot loop with no vectors",
      "Build with -O3, this processor's Kokkos_ARCH and -fno-math-errno, and give the "
      "lambda a 64-bit index; -fopt-info-vec-missed then says what is in the way. A sum also needs "
      "-ffast-math, an `omp simd reduction` or Kokkos's simd types."};
  for (const HostKernelFigures& kernel : report.host_kernels) {
    if (kernel.label->kind == Kind::parallel_scan) continue;  // Each step needs the one before.
    const TimeMix& mix = kernel.mix;
    const double in_loops = ratio(mix.in_plain_scalar_loops, mix.total());
    if (kernel.verdict != HostVerdict::arithmetic || !kernel.bandwidth_share().is_known() ||
        in_loops < 0.6 || mix.share({Spent::scalar, Spent::division, Spent::square_root}) < 0.5)
      continue;
    // Compilers seldom gain more, and dividers work on half a vector of 256 bits at a time.
    const MachineLimits& limits = *kernel.traffic->limits;
    const double gain = std::clamp(ratio(limits.vector_rate, limits.scalar_rate), 1.0, 4.0);
    const double in_divider = std::min(mix.share({Spent::division, Spent::square_root}), in_loops);
    const double share =
        in_divider * (1 - 1 / std::min(gain, 2.0)) + (in_loops - in_divider) * (1 - 1 / gain);
    add_kernel(finding, kernel, share, {Spent::scalar, Spent::division, Spent::square_root},
               savings,
               "{} spends {} of its time in a loop that works on one number at a time, where this "
               "processor has vectors of {} bits",
               named(kernel.label->shown_name), percent_text(in_loops), limits.vector_bits);
  }
  return finding;
}

}  // namespace kp
