#pragma once

#include "fenced_launches.hpp"
#include "runtime/tool/common_services.hpp"

namespace kp {

/// The source of device times where no vendor's library gives any.
class FenceTimer final : DeviceDetails {
 public:
  explicit FenceTimer(const Run& run)
      : threads_(run, [&run](Thread& it) { return std::make_unique<FencedLaunches>(run, it); }) {
    source_.uses_fences = true;
    run.services.offer(source_);
    run.services.offer<DeviceDetails>(*this);
  }

  void begin(const Frame& frame) {
    if (frame.device.is_asynchronous()) threads_.of(*frame.thread).begin(frame);
  }
  void end(const Frame& frame) {
    if (frame.device.is_asynchronous()) threads_.of(*frame.thread).end(frame);
  }

 private:
  std::vector<UnrecordedWork> unrecorded_work() const override {
    std::vector<UnrecordedWork> all;
    threads_.for_each([&](const FencedLaunches& it) { it.add_estimates(all); });
    return all;
  }

  Nanoseconds latest_unrecorded_launch() const override {
    Nanoseconds latest = 0;
    threads_.for_each(
        [&](const FencedLaunches& it) { latest = std::max(latest, it.latest_launch()); });
    return latest;
  }

  GpuProfile details(const NodeOf& /*node_of*/) const override {
    GpuProfile profile;
    threads_.for_each([&](const FencedLaunches& it) {
      if (it.latest_launch() != 0)
        profile.fence_latency = std::max(profile.fence_latency, {seconds(it.latency().time)});
    });
    return profile;
  }

  DeviceSource source_;
  PerThread<FencedLaunches> threads_;
};

}  // namespace kp
