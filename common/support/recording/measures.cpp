#include "support/recording/measures.hpp"

#include <cmath>

#include "runtime/base/clock.hpp"
#include "runtime/base/text.hpp"

namespace kp {
namespace {

Measure property(std::string key, std::string heading, Unit unit, Combine combine) {
  return {std::move(key), std::move(heading), unit, combine, Scope::property};
}

/// Calls `take` with each measure, and its value or NaN.
template <class Take>
void list_gpu_measures(const KernelResources& it, const KernelCounters& counters, Take take) {
  const auto most = [&](const char* key, const char* heading, Unit unit, auto value) {
    take(property(key, heading, unit, Combine::max), static_cast<double>(value));
  };
  most("registers", "registers", Unit::count, it.registers);
  most("local_memory", "local memory", Unit::bytes,
       it.local_bytes ? static_cast<double>(*it.local_bytes) : NAN);
  most("shared_memory", "shared memory", Unit::bytes, it.shared_bytes);
  most("block_threads", "threads in a block", Unit::count, it.block_threads);
  take(property("blocks", "blocks", Unit::count, Combine::mean), it.blocks);
  take(property("occupancy", "occupancy", Unit::share, Combine::min),
       it.occupancy > 0 ? it.occupancy : NAN);
  const GaugeReading& dram = counters[Gauge::dram_bytes];
  take(property("dram_bytes", "DRAM bytes a launch", Unit::bytes, Combine::mean),
       dram.launches > 0 ? dram.sum / static_cast<double>(dram.launches) : NAN);
  for (std::size_t gauge = 1; gauge < kGaugeNames.size(); ++gauge) {
    const GaugeReading& reading = counters.readings.at(gauge);
    take(property(formatted("{}_share", kGaugeNames.at(gauge)),
                  formatted("{}, of the peak", kGaugeNames.at(gauge)), Unit::share, Combine::mean),
         reading.launches > 0 ? std::min(ratio(reading.sum, reading.time), 1.0) : NAN);
  }
}

}  // namespace

void declare_device_idle(Profile& profile, const Coverage& coverage) {
  profile.declare({key::kDeviceIdle, "GPU idle", Unit::time}, coverage);
}

std::vector<Measure> gpu_measures() {
  std::vector<Measure> all;
  list_gpu_measures({}, {}, [&](Measure it, double /*value*/) { all.push_back(std::move(it)); });
  return all;
}

void declare_gpu_measures(Profile& profile) {
  for (const auto& [id, resources] : profile.gpu.resources) {
    const auto counters = profile.gpu.counters.find(id);
    list_gpu_measures(resources,
                      counters != profile.gpu.counters.end() ? counters->second : KernelCounters{},
                      [&, node = id](const Measure& measure, double value) {
                        if (std::isnan(value)) return;
                        profile.declare(measure);
                        profile.add(measure, node, value, profile.tree[node].calls);
                      });
  }
}

void declare_counters(Profile& profile) {
  const auto by_path = profile.measures;
  for (const auto& [name, counter] : profile.counters) {
    // The tool that declared this name has given it by path.
    if (by_path.count(name) != 0) continue;
    const Measure named = measure_named(name, counter.unit);
    const std::string key = profile.coverage.count(name) != 0 ? name + "_mean" : name;
    for (auto [measure, value] :
         {std::pair(property(key, named.heading + ", mean", named.unit, Combine::mean),
                    counter.mean),
          std::pair(property(name + "_max", named.heading + ", greatest", named.unit, Combine::max),
                    counter.max)}) {
      while (!profile.declare(measure)) measure.key += '_';
      profile.add(measure, kRoot, value, profile.ranks.size());
    }
  }
}

Measure measure_named(const std::string& name, const std::string& unit) {
  const auto* known = std::find(kUnitNames.begin(), kUnitNames.end(), unit);
  if (known == kUnitNames.end()) return {name, formatted("{} ({})", name, unit)};
  return {name, name, static_cast<Unit>(known - kUnitNames.begin())};
}

}  // namespace kp
