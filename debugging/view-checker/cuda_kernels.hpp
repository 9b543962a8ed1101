// The GPU's side of host_scan.cpp, as text that the driver compiles for whatever GPU there is.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "memory.hpp"

namespace kp::check {

inline constexpr unsigned kThreadsInBlock = 256;

/// One scan of a launch, which takes the blocks from `first_block` on.
struct DeviceScan {
  std::uint64_t start;
  std::uint64_t words;
  std::uint64_t rules;  ///< The address of a Rules in the GPU's memory, or 0.
  std::uint64_t own_mark;
  std::uint32_t first_block;
  std::uint32_t blocks;
  std::uint32_t hashing;  ///< 0 for no hash, or else 1 more than an Addresses.
  std::uint32_t padding;
};
using DeviceScans = std::array<DeviceScan, 64>;

struct DeviceResult {
  std::uint64_t signs;
  std::uint64_t moved_marks;
  std::uint64_t hash;
  Sums sums;
};

static_assert(sizeof(DeviceScan) == 48 && sizeof(DeviceScans) == 3072);
static_assert(sizeof(DeviceResult) == 48 && sizeof(Rule) == 24 && offsetof(Rules, rules) == 56);

/// The PTX of the kernels `fill`, `scan` and `sum`.
std::string cuda_kernels();

}  // namespace kp::check
