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
  /// `names` are those of CUPTI's library. It serves the calling thread's context.
  RangeProfiler(const std::vector<std::string>& names, const Cupti& cupti,
                const CudaDriver& driver);
  ~RangeProfiler();

  std::size_t group_count() const;
  bool serves_caller() const;
  void start(std::size_t group);
  /// Waits for the kernels since `start`. Empty unless they were `kernels` in number: others would
  /// be another thread's.
  KernelCounters stop(std::uint64_t kernels);

 private:
  class Session;
  std::unique_ptr<Session> session_;
};

}  // namespace kp
