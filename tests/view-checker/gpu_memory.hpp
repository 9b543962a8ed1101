// A GPU's memory for tests and benchmarks of the scan, with no toolkit.
#pragma once

#include <cstdint>

#include "runtime/base/vendor_library.hpp"

namespace kp::test {

class GpuMemory {
 public:
  explicit GpuMemory(std::size_t bytes) {
    void* context = nullptr;
    if (driver_.problem().empty() && call<unsigned>("cuInit", 0) &&
        call("cuDevicePrimaryCtxRetain", &context, 0) && call("cuCtxSetCurrent", context)) {
      call("cuMemAlloc_v2", &start, bytes);
    }
  }

  template <class... Arguments>
  bool call(const char* function, Arguments... arguments) {
    return driver_.find<int(Arguments...)>(function)(arguments...) == 0;
  }

  std::uint64_t start = 0;  ///< 0 if there is no GPU.

 private:
  VendorLibrary driver_{{"libcuda.so.1"}};
};

}  // namespace kp::test
