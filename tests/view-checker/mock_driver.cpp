// Stands for CUDA's driver, as far as pinned memory and a crash go.
#include <malloc.h>

#include <cstdint>
#include <cstdlib>

// NOLINTBEGIN(readability-identifier-naming, performance-no-int-to-ptr)
#define KP_SUCCEEDS(function) \
  int function() { return 0; }

extern "C" {

int cuCtxSynchronize() { return std::getenv("KP_GPU_HAS_CRASHED") != nullptr ? 700 : 0; }

int cuGetErrorString(int /*error*/, const char** text) {
  *text = "an illegal memory access was encountered";
  return 0;
}

int cuPointerGetAttributes(unsigned count, int* /*attributes*/, void** answers,
                           std::uint64_t block) {
  if (count != 2) return 1;
  *static_cast<std::uint64_t*>(answers[0]) = block;
  *static_cast<std::size_t*>(answers[1]) = malloc_usable_size(reinterpret_cast<void*>(block));
  return 0;
}

KP_SUCCEEDS(cuDeviceGet)
KP_SUCCEEDS(cuDeviceGetAttribute)
KP_SUCCEEDS(cuDevicePrimaryCtxRetain)
KP_SUCCEEDS(cuCtxPushCurrent_v2)
KP_SUCCEEDS(cuCtxPopCurrent_v2)
KP_SUCCEEDS(cuModuleLoadData)
KP_SUCCEEDS(cuModuleGetFunction)
KP_SUCCEEDS(cuMemAlloc_v2)
KP_SUCCEEDS(cuMemcpyHtoD_v2)
KP_SUCCEEDS(cuMemcpyDtoH_v2)
KP_SUCCEEDS(cuMemsetD8_v2)
KP_SUCCEEDS(cuLaunchKernel)
}
// NOLINTEND(readability-identifier-naming, performance-no-int-to-ptr)
