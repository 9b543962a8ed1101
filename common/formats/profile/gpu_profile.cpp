#include "formats/profile/gpu_profile.hpp"

#include "runtime/base/clock.hpp"

namespace kp {

bool KernelResources::is_same_function_as(const KernelResources& other) const {
  return std::tie(registers, local_bytes, shared_bytes, block_threads) ==
         std::tie(other.registers, other.local_bytes, other.shared_bytes, other.block_threads);
}

void KernelResources::merge(const KernelResources& other) {
  if (!is_same_function_as(other)) {
    if (other.time >= time) *this = other;
    return;
  }
  time += other.time;
  const double share = ratio(other.time, time);
  blocks += (other.blocks - blocks) * share;
  spread += (other.spread - spread) * share;
  fill += (other.fill - fill) * share;
}

void KernelCounters::merge(const KernelCounters& other) {
  for (std::size_t gauge = 0; gauge < readings.size(); ++gauge) {
    GaugeReading& ours = readings.at(gauge);
    const GaugeReading& theirs = other.readings.at(gauge);
    ours = {ours.launches + theirs.launches, ours.time + theirs.time, ours.sum + theirs.sum};
  }
}

void Migrated::merge(const Migrated& other) {
  to_device += other.to_device;
  to_host += other.to_host;
  time += other.time;
  view_bytes = std::max(view_bytes, other.view_bytes);
}

void GpuProfile::merge(const GpuProfile& other, const std::vector<NodeId>& moved) {
  fence_latency = std::max(fence_latency, other.fence_latency);
  for (const auto& [node, theirs] : other.resources) resources[moved[node]].merge(theirs);
  for (const auto& [node, theirs] : other.counters) counters[moved[node]].merge(theirs);
  for (const auto& [place, theirs] : other.migrations)
    migrations[{moved[place.first], place.second}].merge(theirs);
  if (!other.recording) return;
  const GpuRecording& theirs = *other.recording;
  GpuRecording& ours = recording ? *recording : recording.emplace();
  ours.budget = std::max(ours.budget, theirs.budget);
  ours.windows += theirs.windows;
  ours.unrecorded_time += theirs.unrecorded_time;
  ours.switching_time += theirs.switching_time;
  ours.launch_time += theirs.launch_time;
}

}  // namespace kp
