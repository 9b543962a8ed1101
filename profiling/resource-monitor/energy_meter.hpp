#pragma once

#include <algorithm>
#include <map>
#include <string>

#include "formats/profile/call_tree.hpp"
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

  void add_sample(Nanoseconds time, double joules) {
    const std::lock_guard lock(lock_);
    if (first_time_ == 0) first_time_ = time;
    if (time_ != 0) watts_ = ratio(joules - joules_, seconds(time - time_));
    time_ = time;
    joules_ = joules;
  }

  void begin(const Frame& region) {
    at_begin_.of(*region.thread).push_back(joules_at(region.start));
  }

  void end(const Frame& region) {
    std::vector<double>& open = at_begin_.of(*region.thread);
    Region& totals = regions_.of(region);
    ++totals.calls;
    totals.time += region.duration();
    totals.joules += joules_at(region.stop) - open.back();
    open.pop_back();
  }

  // Both need a pause.
  /// Nothing for a region that is too short to resolve.
  std::optional<double> value_at(const Thread& thread, const Path& path) const override {
    const Nanoseconds time = now();
    const Region region = path.parent == nullptr && thread.index == 0
                              ? Region{1, time - run_.start, joules_at(time)}
                              : regions_.value(thread, path);
    return is_resolved(region) ? std::optional(std::max(region.joules, 0.0)) : std::nullopt;
  }

  std::string summary(Nanoseconds time) {
    CallTree tree;
    std::map<NodeId, Region> totals;
    run_.threads.for_each([&](const Thread& thread) {
      std::vector<NodeId> nodes(thread.paths.all().size(), kRoot);
      for (const Path& path : thread.paths.all()) {
        if (path.parent != nullptr) nodes[path.index] = nodes[path.parent->index];
        const Region region = regions_.value(thread, path);
        if (path.kind != Kind::region) continue;
        nodes[path.index] = tree.child(nodes[path.index], Kind::region, path.label());
        Region& sum = totals[nodes[path.index]];
        sum = {sum.calls + region.calls, sum.time + region.time, sum.joules + region.joules};
      }
    });

    std::string out = formatted("KokkosP: {:>12} {:>10} {:>10} {:>10}  region\n", measure.key,
                                "mean watts", "seconds", "calls");
    const auto row = [&](const Region& region, std::string_view name) {
      const double joules = std::max(region.joules, 0.0);
      const double duration = seconds(region.time);
      if (is_resolved(region)) {
        append(out, "KokkosP: {:12.3f} {:10.1f} {:10.3f} {:10}  {}\n", joules,
               ratio(joules, duration), duration, region.calls, name);
      } else {
        append(
            out,
            "KokkosP: {:>12} {:>10} {:10.3f} {:10}  {} (too short: the sensor resolves {:g} s)\n",
            "-", "-", duration, region.calls, name, seconds(2 * resolution_));
      }
    };
    row({1, time - first_time_, joules_at(time)}, "(whole run)");
    for (const auto& [id, region] : totals) row(region, printable(joined(tree.path_to(id), "/")));
    return out;
  }

 private:
  struct Region {
    std::uint64_t calls = 0;
    Nanoseconds time = 0;
    double joules = 0;
  };

  double joules_at(Nanoseconds time) const {
    const std::lock_guard lock(lock_);
    return joules_ + watts_ * seconds(std::clamp(time - time_, -resolution_, 2 * resolution_));
  }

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
