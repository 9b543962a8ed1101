// Reads hardware counters for one launch at a time, through CUPTI's range profiler.
#pragma once

#include <memory>

#include "cupti_library.hpp"
#include "formats/profile/gpu_profile.hpp"

namespace kp {

/// The counters fall into groups that each need one pass, so that no kernel is ever run twice.
/// Every call throws std::runtime_error, with the cause, if CUPTI refuses.
class RangeProfiler {
 public:
  virtual ~RangeProfiler() = default;
  virtual std::size_t group_count() const = 0;
  /// The names of the gauges that this chip cannot read.
  virtual const std::vector<std::string>& missing() const = 0;
  virtual bool serves_caller() const = 0;
  virtual void start(std::size_t group) = 0;
  /// Waits for the kernels since `start`. Empty unless they were `kernels` in number: others would
  /// be another thread's.
  virtual KernelCounters stop(std::uint64_t kernels) = 0;
};

/// It serves the calling thread's context.
std::unique_ptr<RangeProfiler> make_range_profiler(const Cupti& cupti, const CudaDriver& driver);

}  // namespace kp
