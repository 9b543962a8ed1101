// What libkp_race_preload.so and the checker know of each other. That library stands between the
// program and the calls with which OpenMP's parallel regions begin.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace kp::check {

/// One thread's part of a parallel region, as it is about to begin.
struct Share {
  std::uintptr_t body = 0;
  std::array<std::uintptr_t, 6> arguments{};  ///< Those in registers.
  std::uintptr_t stack = 0;                   ///< The return address, and then any others.
  std::uintptr_t thread_pointer = 0;
  std::uint32_t float_control = 0;
};

class RegionListener {
 public:
  /// On the thread that opens a region. After a yes, each of the region's threads calls `hold`, and
  /// no other region may get a yes until they all have.
  virtual bool wants_region(std::uintptr_t body) = 0;
  virtual void hold(const Share& share, unsigned thread, unsigned threads) = 0;

 protected:
  ~RegionListener() = default;
};

using RegionHook = std::atomic<RegionListener*>;
inline constexpr const char* kRegionSymbol = "kp_region_hook_v1";

}  // namespace kp::check
