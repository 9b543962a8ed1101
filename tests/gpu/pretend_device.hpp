#pragma once

#include <cstdint>

namespace kp::test {

struct PretendRecord {
  std::uint32_t number;
  double start_ms;
  double stop_ms;
  std::uint32_t stream = 7;
  std::uint64_t bytes = 0;
  std::uint32_t device = 0;
};

}  // namespace kp::test
