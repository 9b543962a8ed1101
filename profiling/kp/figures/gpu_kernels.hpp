// Why kernels take their time on the GPU, and what unified memory moved.
#pragma once

#include "figures/report.hpp"

namespace kp {

/// What holds a kernel back, going by its counters.
enum class Bound : std::uint8_t { unknown, memory, arithmetic, latency, too_small };
std::string_view name_of(Bound bound);

/// Of a call path, or of all those with one label.
struct GpuKernel {
  KernelResources resources;
  KernelCounters counters;
  const Label* label = nullptr;

  bool has_counters() const;
  /// Of the device's peak; unknown if that counter was not read.
  Amount share(Gauge gauge) const;
  Amount highest_share(std::initializer_list<Gauge> gauges) const;
  /// Those of the busiest part of the memory system, and of the arithmetic units.
  Amount memory_share() const;
  Amount arithmetic_share() const;
  Amount dram_bytes_each() const;
  Amount dram_bandwidth() const;
  Bound bound() const;
};

/// Nothing if no kernel was recorded there.
std::optional<GpuKernel> gpu_kernel_at(const ProgramReport& report, NodeId id);
/// By label, longest first.
std::vector<GpuKernel> gpu_kernels_of(const ProgramReport& report);

/// The sums over all ranks and paths, by the View's label.
std::map<std::string, Migrated> migrations_by_view(const ProgramReport& report);

}  // namespace kp
