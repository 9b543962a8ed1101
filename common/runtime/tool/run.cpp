#include "runtime/tool/run.hpp"

#include "runtime/tool/tool.hpp"

namespace kp {

void Run::set_rank(int rank, int rank_count) {
  if (!process.is_one_of_many() && rank_count > 1) {  // Its name is not that of the other ranks.
    if (process.run == process.launch) process.run.clear();
    process.launch.clear();
  }
  process.rank = rank;
  process.rank_count = rank_count;
  output.set_rank(rank);
}

Timing Run::timing_for(const Tool& tool) const {
  const std::optional<bool> forced = chain.forced_fences();
  if (forced == true && fence != nullptr) return Timing::fenced;
  if (has_device_times && tool.wanted().device_times_replace_fences) return Timing::device;
  if (!is_asynchronous()) return Timing::synchronous;
  return forced == false || fence == nullptr ? Timing::unfenced : Timing::fenced;
}

void Run::publish(const Counter& counter) {
  const Visit visit(threads);
  if (visit.thread() == nullptr) return;
  chain.tell_all([&](Tool& tool) { tool.counter(*visit.thread(), counter); });
}

void Run::publish(const DeviceActivity& activity) {
  const Visit visit(threads);
  if (visit.thread() == nullptr) return;
  const Reach reach = activity.path != nullptr ? activity.path->reach : chain.size();
  chain.tell(chain.everyone(), reach,
             [&](Tool& tool) { tool.device_activity(*visit.thread(), activity); });
}

}  // namespace kp
