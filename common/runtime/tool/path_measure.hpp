// How a tool gets a measurement into the profile, and so into every output of kp.
#pragma once

#include <cmath>

#include "runtime/tool/per_thread.hpp"
#include "runtime/tool/tool.hpp"

namespace kp {

/// Keeps a value for each call path. Make it in the tool's constructor.
class PathMeasure final : MeasureSource {
 public:
  PathMeasure(const Context& context, Measure declared)
      : MeasureSource(std::move(declared)),
        sampling_(context.run.services.find<Sampling>()),
        metrics_(context.run) {
    context.run.services.offer<MeasureSource>(*this);
  }

  /// Call it once for each frame: behind the sampler, those that came stand for the others.
  void add(const Frame& frame, double value) {
    if (std::isfinite(value)) metrics_.of(frame).merge({value, 1, measure.combine});
  }

 private:
  bool is_sampled() const { return sampling_ != nullptr; }

  Coverage coverage() const override {
    return is_sampled() ? Coverage{Basis::estimated, "kernels were sampled"} : Coverage{};
  }

  std::optional<double> value_at(const Thread& thread, const Path& path) const override {
    const Metric metric = metrics_.value(thread, path);
    if (metric.calls == 0) return std::nullopt;
    const bool is_part = is_sampled() && is_kernel(path.kind) && metric.combine == Combine::sum;
    return is_part ? metric.value / metric.calls * static_cast<double>(path.calls) : metric.value;
  }

  const Sampling* sampling_;
  PerPath<Metric> metrics_;
};

}  // namespace kp
