// How a scenario drives the mock of CUDA's driver and CUPTI: a GPU with one stream, on the test
// clock, that costs what a real one does to record.
#pragma once

#include <cstdint>

namespace kp::test {

struct MockKernel {
  const char* name = "kernel";  ///< Its address stands for the function.
  double microseconds = 100;
  int blocks = 10'000;
  int threads = 128;
  int registers = 32;
  int local_bytes = 0;
  int shared_bytes = 0;
  // What its counters read. The card's peak is 1,000 GB/s.
  double dram_bytes = 0;
  double fp64_percent = 0;
};

struct MockCuda {
  // Set by the scenario.
  void (*pass)(double milliseconds) = nullptr;
  std::uint32_t cupti_version = 130001;
  double recording_us = 3;  ///< Added to a launch, with 20 ns for each thousand blocks.
  /// Half of it passes before a kernel starts, and half before a fence sees its end.
  double latency_us = 0;
  double idle_fence_us = 0;
  const char* missing_counter = nullptr;  ///< A part of its name.
  bool denies_counters = false;
  bool has_other_subscriber = false;

  // Driver calls of the program.
  void (*launch)(const MockKernel& kernel) = nullptr;
  /// Before 13.1 Update 1, its record names the call before in any window but the first.
  void (*launch_graph)(const MockKernel& kernel) = nullptr;
  void (*synchronize)() = nullptr;
  void (*set_capturing)(bool is_capturing) = nullptr;
  /// Starts when the next kernel would, or for `is_to_device` with the latest one.
  void (*migrate)(std::uint64_t address, std::uint64_t bytes, bool is_to_device,
                  double milliseconds) = nullptr;

  int (*detachments)() = nullptr;
  /// The first of CUPTI's rules that was broken; null if none was.
  const char* (*violation)() = nullptr;
};

}  // namespace kp::test
