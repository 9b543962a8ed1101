#include "figures/gpu_kernels.hpp"

#include <algorithm>

#include "runtime/base/clock.hpp"

namespace kp {

std::string_view name_of(Bound bound) {
  constexpr std::array<std::string_view, 5> kNames{"unknown", "memory", "arithmetic", "latency",
                                                   "too small"};
  return kNames.at(static_cast<std::size_t>(bound));
}

bool GpuKernel::has_counters() const {
  return std::any_of(counters.readings.begin(), counters.readings.end(),
                     [](const GaugeReading& it) { return it.launches > 0; });
}

Amount GpuKernel::share(Gauge gauge) const {
  const GaugeReading& it = counters[gauge];
  return it.launches > 0 ? Amount{std::min(ratio(it.sum, it.time), 1.0)} : kUnknown;
}

Amount GpuKernel::highest_share(std::initializer_list<Gauge> gauges) const {
  Amount highest = kUnknown;
  for (const Gauge gauge : gauges) {
    if (const Amount it = share(gauge); it.is_known() && it.value >= highest.value) highest = it;
  }
  return highest;
}

Amount GpuKernel::memory_share() const {
  return highest_share({Gauge::dram, Gauge::l2, Gauge::l1});
}

Amount GpuKernel::arithmetic_share() const {
  return highest_share({Gauge::fp64, Gauge::fp32, Gauge::issue});
}

Amount GpuKernel::dram_bytes_each() const {
  const GaugeReading& it = counters[Gauge::dram_bytes];
  return it.launches > 0 ? Amount{it.sum}.over(static_cast<double>(it.launches)) : kUnknown;
}

Amount GpuKernel::dram_bandwidth() const {
  const GaugeReading& it = counters[Gauge::dram_bytes];
  return it.launches > 0 ? Amount{it.sum}.over(it.time) : kUnknown;
}

Bound GpuKernel::bound() const {
  constexpr double kBusy = 0.6;
  if (!has_counters()) return Bound::unknown;
  const double memory = memory_share().value;
  const double arithmetic = arithmetic_share().value;
  if (std::max(memory, arithmetic) >= kBusy)
    return memory > arithmetic ? Bound::memory : Bound::arithmetic;
  if (resources.spread < kBusy) return Bound::too_small;
  // A unit that was not read may be the busy one.
  for (const Gauge gauge : {Gauge::dram, Gauge::fp64, Gauge::issue}) {
    if (!share(gauge).is_known()) return Bound::unknown;
  }
  return resources.fill < 0.5 ? Bound::too_small : Bound::latency;
}

std::optional<GpuKernel> gpu_kernel_at(const ProgramReport& report, NodeId id) {
  const GpuProfile& gpu = report.profile.gpu;
  const auto resources = gpu.resources.find(id);
  if (resources == gpu.resources.end()) return std::nullopt;
  const auto counters = gpu.counters.find(id);
  return GpuKernel{resources->second,
                   counters != gpu.counters.end() ? counters->second : KernelCounters{}};
}

std::vector<GpuKernel> gpu_kernels_of(const ProgramReport& report) {
  std::map<std::pair<Kind, std::string_view>, GpuKernel> by_label;
  for (const auto& [id, resources] : report.profile.gpu.resources)
    by_label[{report.tree[id].kind, report.tree[id].name}].resources.merge(resources);
  for (const auto& [id, counters] : report.profile.gpu.counters) {
    const auto known = by_label.find({report.tree[id].kind, report.tree[id].name});
    if (known != by_label.end()) known->second.counters.merge(counters);
  }
  std::vector<GpuKernel> kernels;
  for (const Label& label : report.kernels) {
    const auto known = by_label.find({label.kind, label.name});
    if (known != by_label.end()) kernels.emplace_back(known->second).label = &label;
  }
  return kernels;
}

std::map<std::string, Migrated> migrations_by_view(const ProgramReport& report) {
  std::map<std::string, Migrated> views;
  for (const auto& [place, migrated] : report.profile.gpu.migrations)
    views[place.second].merge(migrated);
  return views;
}

}  // namespace kp
