// Kernels that use the GPU badly, and pages that go back and forth.
#include <cmath>

#include "figures/gpu_kernels.hpp"
#include "findings/rules.hpp"
#include "runtime/base/clock.hpp"

namespace kp {
namespace {

/// A shorter kernel's time is that of starting it, whatever it asks for.
constexpr double kLeastKernelSeconds = 20e-6;

std::string limit_text(const KernelResources& it) {
  if (it.limit == OccupancyLimit::registers)
    return formatted("{} registers a thread", it.registers);
  if (it.limit == OccupancyLimit::shared_memory)
    return bytes_text(static_cast<double>(it.shared_bytes)) + " of shared memory a block";
  return formatted("blocks of {} threads", it.block_threads);
}

struct Misuse {
  enum class Cause : std::uint8_t { few_blocks, spills, low_occupancy };

  Cause cause;
  double floor;  ///< The share of the kernel's time that no cure can remove.
  std::string evidence;
};

/// A kernel gets only its most basic fault.
std::optional<Misuse> misuse_in(const GpuKernel& kernel, const PathFigures& path) {
  const KernelResources& it = kernel.resources;
  // No cure makes a kernel quicker than its busiest unit allows.
  const double busiest = std::max(kernel.memory_share().value, kernel.arithmetic_share().value);
  if (it.spread < 0.5) {
    return Misuse{Misuse::Cause::few_blocks, std::max(it.spread, busiest),
                  formatted("has {} for {} multiprocessors, and takes {} each time",
                            counted(static_cast<std::size_t>(std::round(it.blocks)), "block"),
                            it.multiprocessors, text_of(path.each, Unit::time))};
  }
  if (kernel.bound() == Bound::arithmetic) return std::nullopt;
  if (it.local_bytes.value_or(0) >= 128) {
    // The load on the memory system may be the spills themselves.
    return Misuse{Misuse::Cause::spills, kernel.arithmetic_share().value,
                  formatted("has {} registers and {} of local memory for each thread", it.registers,
                            bytes_text(static_cast<double>(it.local_bytes.value_or(0))))};
  }
  const bool is_low = it.occupancy > 0 && it.occupancy <= 0.25;
  if (!is_low || kernel.bound() == Bound::memory) return std::nullopt;
  return Misuse{Misuse::Cause::low_occupancy, std::max(it.occupancy, busiest),
                formatted("can fill only {} of a multiprocessor, because of its {}",
                          percent_text(it.occupancy), limit_text(it))};
}

Finding kernels_with(Misuse::Cause cause, const ProgramReport& report, Savings& savings,
                     Finding finding) {
  finding.is_upper_bound = true;
  for (const auto& [id, resources] : report.profile.gpu.resources) {
    const PathFigures& path = report.paths[id];
    const auto misuse = misuse_in(gpu_kernel_at(report, id).value_or(GpuKernel{}), path);
    if (path.each.value < kLeastKernelSeconds || !misuse || misuse->cause != cause) continue;
    finding.is_estimate = finding.is_estimate || path.work.is_estimate();
    finding.add({id, savings.take_on_device(id, path.device_self * (1 - misuse->floor))}, "{} {}",
                named(report.name_of(id)), misuse->evidence);
  }
  return finding;
}

}  // namespace

Finding page_ping_pong(const ProgramReport& report, Savings& savings) {
  Finding finding{"Unified memory goes back and forth",
                  "Keep the work on one side, or give the View a mirror and copy it once when the "
                  "other side needs it."};
  finding.is_estimate = true;
  const std::map<std::string, Migrated> views = migrations_by_view(report);
  for (const auto& [place, here] : report.profile.gpu.migrations) {
    const auto& [id, label] = place;
    const Migrated& view = views.at(label);
    double made = 0;  // Each View of that label may go there and back once.
    for (const SpaceProfile& space : report.profile.spaces) {
      for (const ViewGroup& group : space.allocations) {
        if (group.label == label && space.name == "CudaUVM")
          made += static_cast<double>(group.bytes);
      }
    }
    const double trips = ratio(static_cast<double>(std::min(view.to_device, view.to_host)), made);
    if (trips < 2.5) continue;
    const double time = report.per_rank(here.time) * (1 - 1 / trips);
    const bool is_on_gpu = report.paths[id].clock == Clock::device && here.to_device > here.to_host;
    const double taken = is_on_gpu ? savings.take_on_device(id, time) : savings.take(id, time);
    finding.add({id, taken}, "{} ({}) moves {} to the GPU and {} back{}; {} of that {}",
                named(label), bytes_text(static_cast<double>(view.view_bytes)),
                bytes_text(report.per_rank(view.to_device)),
                bytes_text(report.per_rank(view.to_host)),
                report.profile.gpu.has_gaps() ? " in the recorded windows alone" : "",
                bytes_text(report.per_rank(here.to_device + here.to_host)), within(report, id));
  }
  return finding;
}

Finding few_blocks(const ProgramReport& report, Savings& savings) {
  return kernels_with(
      Misuse::Cause::few_blocks, report, savings,
      {"Too few blocks to fill the GPU",
       "Give each GPU more work, expose more parallelism with an MDRangePolicy or a "
       "TeamPolicy, or run such kernels side by side on several instances."});
}

Finding spills(const ProgramReport& report, Savings& savings) {
  return kernels_with(
      Misuse::Cause::spills, report, savings,
      {"Local memory in a kernel that matters",
       "That is spilled registers, or arrays indexed at run time. Split the kernel, keep "
       "fewer values live, or loosen its LaunchBounds."});
}

Finding low_occupancy(const ProgramReport& report, Savings& savings) {
  Finding finding{"Low occupancy in a kernel that matters",
                  "Try LaunchBounds, less scratch memory or another team size."};
  if (report.profile.gpu.counters.empty())
    finding.cure += " `kp run --counters` shows whether the kernel is waiting at all.";
  return kernels_with(Misuse::Cause::low_occupancy, report, savings, finding);
}

}  // namespace kp
