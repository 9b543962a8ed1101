// Ties a device's records, which arrive late and out of order, to the frames that launched them.
// It needs only that the calls are numbered, and each record names its call.
#pragma once

#include <algorithm>
#include <deque>
#include <mutex>

#include "runtime/base/spin_lock.hpp"
#include "runtime/tool/common_services.hpp"

namespace kp {

class LaunchLog {
 public:
  /// Records are due long before this many more launches, so memory stays bounded.
  static constexpr std::size_t kCapacity = 1U << 18U;

  struct Launch {
    std::int64_t number = 0;
    Thread* thread = nullptr;
    const Path* path = nullptr;
    std::uint32_t tag = 0;  ///< For the source's own use.
  };

  explicit LaunchLog(const Run& run) : run_(run) {}

  /// On the launching thread. One launch may yield many records, as a graph does.
  Launch note(std::uint32_t call_number, std::uint32_t tag = 0) {
    Thread* thread = run_.threads.caller();
    const std::lock_guard lock(lock_);
    latest_ = widened(call_number);
    auto place = launches_.end();
    while (place != launches_.begin() && place[-1].number > latest_) --place;
    const Launch launch{latest_, thread, thread != nullptr ? thread->position() : nullptr, tag};
    launches_.insert(place, launch);
    if (launches_.size() > kCapacity) launches_.pop_front();
    return launch;
  }

  /// One with no thread and no path if it was not seen.
  Launch find(std::uint32_t call_number) {
    const std::lock_guard lock(lock_);
    const std::int64_t number = widened(call_number);
    const auto found =
        std::lower_bound(launches_.begin(), launches_.end(), number,
                         [](const Launch& launch, std::int64_t it) { return launch.number < it; });
    return found != launches_.end() && found->number == number ? *found : Launch{};
  }

  /// For when no more records are due, and the numbers may start again.
  void clear() {
    const std::lock_guard lock(lock_);
    launches_.clear();
  }

 private:
  // Long runs overflow 32 bits; the nearest value is the one meant.
  std::int64_t widened(std::uint32_t number) const {
    return latest_ + static_cast<std::int32_t>(number - static_cast<std::uint32_t>(latest_));
  }

  const Run& run_;
  SpinLock lock_;
  std::deque<Launch> launches_;
  std::int64_t latest_ = 0;
};

}  // namespace kp
