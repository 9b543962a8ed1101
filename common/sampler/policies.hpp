// The ways of picking launches. Each thread has its own state, so none needs a lock.
#pragma once

#include <array>
#include <cstdint>
#include <cstdlib>
#include <random>

#include "profile/path_times.hpp"
#include "runtime/kind.hpp"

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
  explicit ChancePolicy(unsigned seed) { initstate_r(seed, table_.data(), table_.size(), &state_); }
  ChancePolicy(const ChancePolicy&) = delete;
  ChancePolicy& operator=(const ChancePolicy&) = delete;

  bool passes(double percent) {
    std::int32_t draw = 0;
    random_r(&state_, &draw);
    return draw / static_cast<double>(RAND_MAX) < percent / 100 || percent >= 100;
  }

 private:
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
