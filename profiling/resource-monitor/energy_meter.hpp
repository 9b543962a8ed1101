#pragma once

#include <map>
#include <string>

#include "runtime/base/spin_lock.hpp"
#include "runtime/tool/per_thread.hpp"
#include "runtime/tool/tool.hpp"

namespace kp {

/// Shares one sensor's energy out over regions. Between samples it assumes the latest power, so a
/// region's error is confined to its two ends.
class EnergyMeter final : public MeasureSource {
 public:
  /// `resolution` is the time between two different readings.
  EnergyMeter(const Run& run, const std::string& name, Nanoseconds resolution)
      : MeasureSource({name, name, Unit::energy, Combine::sum, Scope::inclusive, Judge::noisy}),
        run_(run),
        resolution_(resolution),
        at_begin_(run),
        regions_(run) {}

  void add_sample(Nanoseconds time, double joules);
  void begin(const Frame& region) {
    at_begin_.of(*region.thread).push_back(joules_at(region.start));
  }
  void end(const Frame& region);

  // Both need a pause.
  /// Nothing for a region that is too short to resolve.
  std::optional<double> value_at(const Thread& thread, const Path& path) const override;
  std::string summary(Nanoseconds time);

 private:
  struct Region {
    std::uint64_t calls = 0;
    Nanoseconds time = 0;
    double joules = 0;
  };
  double joules_at(Nanoseconds time) const;
  bool is_resolved(const Region& region) const {
    return region.calls > 0 &&
           region.time / static_cast<Nanoseconds>(region.calls) >= 2 * resolution_;
  }

  const Run& run_;
  Nanoseconds resolution_;
  PerThread<std::vector<double>> at_begin_;
  PerPath<Region> regions_;
  mutable SpinLock lock_;
  Nanoseconds first_time_ = 0;
  Nanoseconds time_ = 0;
  double joules_ = 0;
  double watts_ = 0;
};

}  // namespace kp
