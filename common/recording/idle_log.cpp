#include "recording/idle_log.hpp"

#include <algorithm>

namespace kp {
namespace {

void add_at(std::vector<double>& sums, std::size_t index, double value) {
  if (index >= sums.size()) sums.resize(index + 1);
  sums[index] += value;
}

/// Walks forward in time along a device's work.
class BusyWalk {
 public:
  explicit BusyWalk(std::vector<BusySpan> spans) : spans_(std::move(spans)) {}

  double idle_seconds(Nanoseconds from, Nanoseconds to) {
    double busy = 0;
    for (; next_ < spans_.size() && spans_[next_].start < to; ++next_) {
      const BusySpan& span = spans_[next_];
      const Nanoseconds shared = std::min(to, span.stop) - std::max(from, span.start);
      if (shared > 0) {
        busy += static_cast<double>(shared) * static_cast<double>(span.busy) /
                static_cast<double>(span.stop - span.start);
      }
      if (span.stop > to) break;
    }
    return std::max(static_cast<double>(to - from) - busy, 0.0) / 1e9;
  }

 private:
  std::vector<BusySpan> spans_;
  std::size_t next_ = 0;
};

}  // namespace

IdleLog::IdleLog(const DeviceTimes& devices, Nanoseconds start)
    : devices_(&devices), settled_until_(start) {
  stays_.reserve(kCapacity);
}

void IdleLog::settle_pool() {
  const Nanoseconds from = settled_until_ - pooled_time_;
  const double idle =
      BusyWalk(devices_->busy_spans(from, settled_until_)).idle_seconds(from, settled_until_);
  for (std::size_t path = 0; path < pooled_.size(); ++path) {
    add_at(idle_, path, pooled_[path] * ratio(idle, seconds(pooled_time_)));
  }
  pooled_.clear();
  pooled_time_ = 0;
}

void IdleLog::settle(std::size_t count, Nanoseconds known_until) {
  if (settled_until_ <= known_until) settle_pool();
  if (count == 0) return;
  BusyWalk walk(devices_->busy_spans(settled_until_, stays_[count - 1].until));
  for (std::size_t i = 0; i < count; ++i) {
    const Nanoseconds until = std::max(stays_[i].until, settled_until_);
    if (until <= known_until) {
      add_at(idle_, stays_[i].path, walk.idle_seconds(settled_until_, until));
    } else {
      add_at(pooled_, stays_[i].path, seconds(until - settled_until_));
      pooled_time_ += until - settled_until_;
    }
    settled_until_ = until;
  }
  stays_.erase(stays_.begin(), stays_.begin() + static_cast<std::ptrdiff_t>(count));
}

std::vector<double> IdleLog::idle_seconds() const {
  IdleLog finished = *this;
  finished.settle(stays_.size(), std::numeric_limits<Nanoseconds>::max());
  return finished.idle_;
}

}  // namespace kp
