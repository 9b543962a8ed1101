#include "idle_log.hpp"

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

IdleLog::IdleLog(const DeviceTimes& devices, const DeviceDetails* source, Nanoseconds start)
    : devices_(&devices), source_(source), latest_(start), settled_until_(start) {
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
    if (stays_[i].path == kBetweenWindows) {
      settle_pool();  // The window before has delivered all its records.
    } else if (stays_[i].path == kLeftOut) {
      // It counts like the path's other stays.
    } else if (until <= known_until) {
      add_at(idle_, stays_[i].path, walk.idle_seconds(settled_until_, until));
    } else {
      add_at(pooled_, stays_[i].path, seconds(until - settled_until_));
      pooled_time_ += until - settled_until_;
    }
    settled_until_ = until;
  }
  stays_.erase(stays_.begin(), stays_.begin() + static_cast<std::ptrdiff_t>(count));
}

std::vector<double> IdleLog::idle_seconds(const Thread& thread, const MergedPaths& paths) const {
  IdleLog finished = *this;
  finished.settle(stays_.size(), std::numeric_limits<Nanoseconds>::max());
  std::vector<double>& idle = finished.idle_;
  idle.resize(thread.paths.all().size());
  // Each call of a path is one stay there, and one more in the path round it.
  std::vector<double> stays(idle.size());
  std::vector<double> self(idle.size());
  stays[0] = 1;
  self[0] = paths.tree[kRoot].time;
  for (const Path& path : thread.paths.all()) {
    const SiteTimes& times = paths.times[thread.index][path.index];
    if (path.parent == nullptr || !contains(kFrames, path.kind)) continue;
    for (const Path* place : std::array<const Path*, 2>{&path, path.parent})
      stays[place->index] += static_cast<double>(times.calls);
    self[path.index] += times.time;
    self[path.parent->index] -= times.time;
  }
  for (const Path& path : thread.paths.all()) {
    const Tally* found = recorded_.find(path);
    const Tally recorded = found != nullptr ? *found : Tally{};
    const double missed_stays = stays[path.index] - static_cast<double>(recorded.count);
    const double missed = self[path.index] - seconds(recorded.time);
    if (missed_stays <= 0 || missed <= 0) continue;
    // A launch or a wait leaves the device idle for about as long each time, however much work it
    // waits for. The host's own work does so in proportion to its length.
    const bool is_by_count = contains(kKernels | kFences | kCopies, path.kind);
    const double factor = is_by_count ? ratio(missed_stays, static_cast<double>(recorded.count))
                                      : ratio(missed, seconds(recorded.time));
    const double unseen = is_by_count ? 0 : missed;
    idle[path.index] += recorded.count > 0 ? std::min(idle[path.index] * factor, missed) : unseen;
  }
  return idle;
}

}  // namespace kp
