#include "process_growth.hpp"

#include "runtime/kokkos/names.hpp"

namespace kp {

void ProcessGrowth::add(const MemoryEvent& event) {
  if (event.space->name != "Host" && category_of_space(event.space->name) == "device") return;
  live_on_host_.fetch_add(event.is_free ? -event.bytes : event.bytes, std::memory_order_relaxed);
}

void ProcessGrowth::take_reading(Nanoseconds time) {
  constexpr std::size_t kMostPoints = 32;
  constexpr double kBytesOfAPath = 2048;  // More than all our tools keep for one.
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || time < due_) return;
  due_ = time + interval_;
  const std::optional<ProcessMemory> memory = process_memory();
  if (!memory || !at_start_) return;
  const auto rise = [](std::uint64_t from, std::uint64_t to) {
    return static_cast<double>(to) - static_cast<double>(from);
  };
  // A View's pages become resident as they are used, and address space alone costs nothing.
  const double outside = std::min(rise(at_start_->resident, memory->resident),
                                  rise(at_start_->data + live_on_host_, memory->data));
  const double own = kBytesOfAPath * static_cast<double>(run_.path_count);
  points_.push_back(
      {seconds(time - run_.start), static_cast<std::uint64_t>(std::max(outside - own, 0.0))});
  if (points_.size() < kMostPoints) return;
  for (std::size_t i = 0; i < kMostPoints / 2; ++i) points_[i] = points_[2 * i + 1];
  points_.resize(kMostPoints / 2);
  interval_ *= 2;
}

Coverage ProcessGrowth::coverage() const {
  return at_start_ ? Coverage{} : Coverage{Basis::unknown, "/proc/self/statm cannot be read"};
}

std::vector<MemoryPoint> ProcessGrowth::points() const {
  constexpr std::uint64_t kLeastBytes = 8U << 20U;
  const std::lock_guard lock(mutex_);
  const bool has_grown = !points_.empty() && points_.back().bytes >= points_[0].bytes + kLeastBytes;
  return has_grown ? points_ : std::vector<MemoryPoint>();
}

}  // namespace kp
