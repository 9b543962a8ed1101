// The ways of picking launches. Each thread has its own state, so none needs a lock.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <random>
#include <utility>

#include "runtime/kokkos/kind.hpp"
#include "support/recording/path_times.hpp"

namespace kp {

/// Passes launches N+1, 2(N+1), ... of each kind of kernel.
class SkipPolicy {
 public:
  bool passes(Kind kind, std::uint64_t skip) {
    std::uint64_t& held_back = held_back_[index_of(kind)];
    held_back = held_back == skip ? 0 : held_back + 1;
    return held_back == 0;
  }

 private:
  std::array<std::uint64_t, kKindCount> held_back_{};
};

/// Draws what `rand()` would after `srand(seed)`, without touching the program's sequence.
class ChancePolicy {
 public:
  ChancePolicy(unsigned seed, double percent)
      : limit_(percent >= 100 ? std::int64_t{RAND_MAX} + 1
                              : static_cast<std::int64_t>(std::ceil(percent / 100 * RAND_MAX))) {
    initstate_r(seed, table_.data(), table_.size(), &state_);
  }
  ChancePolicy(const ChancePolicy&) = delete;
  ChancePolicy& operator=(const ChancePolicy&) = delete;

  bool passes() { return std::exchange(next_passes_, false) || draw(); }

  /// After `passes`: how many of the next launches are held back, and so must not be asked about.
  std::uint32_t draw_ahead() {
    constexpr std::uint32_t kMost = 256;  // Or a tiny chance would stall one launch.
    for (std::uint32_t held_back = 0; held_back < kMost; ++held_back) {
      if (draw()) {
        next_passes_ = true;
        return held_back;
      }
    }
    return kMost;
  }

 private:
  bool draw() {
    std::int32_t number = 0;
    random_r(&state_, &number);
    return number < limit_;
  }

  bool next_passes_ = false;
  std::int64_t limit_;
  alignas(std::int32_t) std::array<char, 128> table_{};  // The size that `rand()` uses.
  random_data state_{};
};

/// Passes a kernel's warm-up launches, then one at a random place in each block of N. Blocks keep
/// the samples spread over the run; chance keeps them out of step with any loop.
class EveryPolicy {
 public:
  explicit EveryPolicy(std::uint64_t seed) : random_(seed) {}

  /// `launch` counts from 1. `next_pick` is the kernel's own state, 0 at first.
  bool passes(std::uint64_t launch, std::uint64_t every, std::uint64_t& next_pick) {
    if (launch <= PathTimes::kWarmUpLaunches) return true;
    const std::uint64_t index = launch - PathTimes::kWarmUpLaunches;
    if (next_pick == 0) next_pick = 1 + random_() % every;
    if (index < next_pick) return false;
    next_pick = ((index - 1) / every + 1) * every + 1 + random_() % every;
    return true;
  }

 private:
  std::mt19937_64 random_;
};

}  // namespace kp
