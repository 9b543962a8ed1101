// The keys of a profile's coverage that kp's own figures, findings and gates ask for.
#pragma once

namespace kp::key {

// The events. Where these are estimated, the counts are too low.
inline constexpr const char* kKernels = "kernels";
inline constexpr const char* kCopies = "copies";
inline constexpr const char* kFences = "fences";
inline constexpr const char* kAllocations = "allocations";
inline constexpr const char* kFrees = "frees";
inline constexpr const char* kLeaks = "leaks";
inline constexpr const char* kMpiCalls = "mpi_calls";
inline constexpr const char* kMessages = "messages";  ///< Their number and bytes.
inline constexpr const char* kPeers = "peers";        ///< Who sent how much to whom.

inline constexpr const char* kWholeRun = "whole_run";
inline constexpr const char* kHostTime = "host_time";      ///< Outside kernels and copies.
inline constexpr const char* kKernelTime = "kernel_time";  ///< Of the work, not only its launch.
inline constexpr const char* kDeviceTime = "device_time";  ///< By the device's own clock.
inline constexpr const char* kDeviceWait = "device_wait";
inline constexpr const char* kDeviceIdle = "device_idle";
inline constexpr const char* kIo = "io";
inline constexpr const char* kAffinity = "affinity";
inline constexpr const char* kProcessGrowth = "process_growth";
inline constexpr const char* kReplacedViews = "replaced_views";
inline constexpr const char* kToolTime = "tool_time";
inline constexpr const char* kLeads = "leads";
inline constexpr const char* kSeries = "series";
inline constexpr const char* kSelfByRank = "self_by_rank";
inline constexpr const char* kCpuSamples = "cpu_samples";
inline constexpr const char* kTouchedBytes = "touched_bytes";
// `kp` records these three, from the binaries and the machine.
inline constexpr const char* kInstructions = "instructions";
inline constexpr const char* kBuild = "build";
inline constexpr const char* kMachineLimits = "machine_limits";
inline constexpr const char* kGpuResources = "gpu_resources";

}  // namespace kp::key
