#include "process_growth.hpp"

#include "runtime/kokkos/names.hpp"

namespace kp {

void ProcessGrowth::add(const MemoryEvent& event) {
  if (event.space->name != "Host" && category_of_space(event.space->name) == "device") return;
  live_on_host_.fetch_add(event.is_free ? -event.bytes : event.bytes, std::memory_order_relaxed);
}

void ProcessGrowth::glance(Nanoseconds age) {
  constexpr double kBytesOfAPath = 2048;  // More than all our tools keep for one.
  if (age < due_) return;
  due_ = age + interval_;
  const std::optional<ProcessMemory> memory = process_memory();
  if (!memory || !at_start_) return;
  const auto rise = [](std::uint64_t from, std::uint64_t to) {
    return static_cast<double>(to) - static_cast<double>(from);
  };
  // A View's pages become resident as they are used, and address space alone costs nothing.
  const double outside = std::min(rise(at_start_->resident, memory->resident),
                                  rise(at_start_->data + live_on_host_, memory->data));
  const double own = kBytesOfAPath * static_cast<double>(run_.path_count);
  if (count_ == points_.size()) {
    count_ /= 2;
    for (std::size_t i = 0; i < count_; ++i) points_.at(i) = points_.at(2 * i + 1);
    interval_ *= 2;
  }
  points_.at(count_) = {seconds(age), static_cast<std::uint64_t>(std::max(outside - own, 0.0))};
  ++count_;
}

Coverage ProcessGrowth::coverage() const {
  return at_start_ ? Coverage{} : Coverage{Basis::unknown, "/proc/self/statm cannot be read"};
}

std::vector<MemoryPoint> ProcessGrowth::points() const {
  constexpr std::uint64_t kLeastBytes = 8U << 20U;
  if (count_ == 0 || points_.at(count_ - 1).bytes < points_[0].bytes + kLeastBytes) return {};
  return {points_.begin(), points_.begin() + count_};
}

}  // namespace kp
