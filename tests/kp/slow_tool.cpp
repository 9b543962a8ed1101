// A third-party tool that takes 5 ms of the test clock for each kernel.
#include <cstdint>

#include "support/test_clock.hpp"

extern "C" void kokkosp_begin_parallel_for(const char* /*label*/, std::uint32_t /*device*/,
                                           std::uint64_t* /*id*/) {
  kp::test::pass(2);
}

extern "C" void kokkosp_end_parallel_for(std::uint64_t /*id*/) { kp::test::pass(3); }
