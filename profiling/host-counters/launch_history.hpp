// One kernel's launches: how long they take undisturbed, and what the probed ones touched.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

#include "formats/profile/host_profile.hpp"
#include "runtime/base/clock.hpp"

namespace kp {

class LaunchHistory {
 public:
  void add(Nanoseconds duration) {
    total_ += duration;
    if (total_ >= next_probe_ && launches_to_skip_ > 0) --launches_to_skip_;
    if (++undisturbed_ % stride_ != 0) return;
    durations_.push_back(duration);
    if (durations_.size() < kMostDurations) return;
    // Odd strides keep out of step with launches that take turns.
    for (std::size_t i = 0; i < kMostDurations / 2; ++i) durations_[i] = durations_[2 * i + i % 2];
    durations_.resize(kMostDurations / 2);
    stride_ = 2 * stride_ + 1;
  }

  /// Returns how much longer the launch took for being probed, as far as that can be told.
  Nanoseconds add_probe(Nanoseconds duration, std::vector<TouchedBlock> blocks) {
    const std::uint64_t bytes =
        std::accumulate(blocks.begin(), blocks.end(), std::uint64_t{0},
                        [](std::uint64_t sum, const TouchedBlock& it) { return sum + it.bytes; });
    const bool is_first_launch = is_new();
    // The first launch makes its pages, so any later one replaces it.
    if (later_probes_ == 0) {
      is_confirmed_ = agree(bytes, most_bytes_);
      least_bytes_ = most_bytes_ = bytes;
    }
    is_confirmed_ = is_confirmed_ || later_probes_ > 0;
    least_bytes_ = std::min(least_bytes_, bytes);
    if (bytes >= most_bytes_) {
      most_bytes_ = bytes;
      blocks_ = std::move(blocks);
      probed_duration_ = duration;
    }
    if (!is_first_launch) ++later_probes_;
    const Nanoseconds excess = are_alike() ? std::max<Nanoseconds>(duration - quantile(0.5), 0) : 0;
    excess_ += excess;
    total_ += duration - excess;
    next_probe_ = is_first_launch ? 0 : 2 * total_;
    // The longest of a cycle's launches makes a probe due, which would always find the same one.
    launches_to_skip_ = later_probes_ + (is_first_launch ? 0 : 1);
    return excess;
  }

  bool is_new() const { return total_ == 0; }
  bool has_later_probe() const { return later_probes_ > 0; }
  bool is_probe_due() const { return total_ >= next_probe_ && launches_to_skip_ == 0; }
  Nanoseconds total() const { return total_; }
  Nanoseconds excess() const { return excess_; }

  /// That of the largest launch, without its node, calls and threads; nothing before a probe.
  std::optional<Footprint> footprint() const {
    if (probed_duration_ == 0) return std::nullopt;
    // Like the machine's limits, it is timed at its best, which other programs' load leaves alone.
    const Nanoseconds time =
        are_alike() ? std::max(quantile(0.02), quantile(0.5) / 3) : probed_duration_;
    return Footprint{kRoot, 0, 1, seconds(time), blocks_, hardware};
  }

  std::optional<HardwareCounts> hardware;

 private:
  static constexpr std::size_t kMostDurations = 128;

  static bool agree(std::uint64_t a, std::uint64_t b) {
    return 5 * std::min(a, b) >= 4 * std::max(a, b);
  }

  Nanoseconds quantile(double share) const {
    std::vector<Nanoseconds> sorted = durations_;
    std::sort(sorted.begin(), sorted.end());
    return sorted[static_cast<std::size_t>(share * static_cast<double>(sorted.size()))];
  }

  /// Whether one launch's bytes go with another's time. They do not on the levels of a multigrid.
  bool are_alike() const {
    return !durations_.empty() && later_probes_ > 0 && agree(least_bytes_, most_bytes_) &&
           (is_confirmed_ || quantile(0.8) < 3 * quantile(0.02));
  }

  std::vector<Nanoseconds> durations_;  // An even choice of the undisturbed ones.
  std::uint64_t undisturbed_ = 0;
  std::uint64_t stride_ = 1;
  Nanoseconds total_ = 0;
  Nanoseconds excess_ = 0;
  Nanoseconds next_probe_ = 0;  // In `total_`.
  int later_probes_ = 0;        // Than that of the first launch.
  bool is_confirmed_ = false;   // The bytes are those of more than one probe.
  int launches_to_skip_ = 0;
  std::uint64_t least_bytes_ = 0;
  std::uint64_t most_bytes_ = 0;
  std::vector<TouchedBlock> blocks_;
  Nanoseconds probed_duration_ = 0;
};

}  // namespace kp
