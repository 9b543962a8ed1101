// The CUDA driver that the program has loaded, and the search for CUPTI. The types are restated
// from cuda.h, so that the build needs no toolkit. Each function returns 0 on success.
#pragma once

#include <array>
#include <cstdint>

#include "runtime/base/vendor_library.hpp"

struct CUctx_st;  // NOLINT(readability-identifier-naming)

namespace kp {

/// The names are the symbols', which cuda.h may hide behind macros.
struct CudaDriver {
  using Context = CUctx_st*;
  using Handle = void*;
  using Pointer = std::uint64_t;
  using Uuid = std::array<unsigned char, 16>;
  template <class... Parameters>
  using Call = int (*)(Parameters...);

  /// 0 if it is not known.
  int attribute_of(int number, int attribute) const {
    int value = 0;
    device_attribute(&value, attribute, number);
    return value;
  }

  /// Null if the calling thread has none.
  Context current_context() const {
    Context current = nullptr;
    return context(&current) == 0 ? current : nullptr;
  }

  VendorLibrary library{{"libcuda.so.1"}, true};
  bool is_loaded = library.problem().empty();

  Call<int*> version = library["cuDriverGetVersion"];
  Call<int*> device_count = library["cuDeviceGetCount"];
  Call<int*, int, int> device_attribute = library["cuDeviceGetAttribute"];
  Call<int*, int, Handle> function_attribute = library["cuFuncGetAttribute"];
  Call<Context*> context = library["cuCtxGetCurrent"];
  Call<Context> set_context = library["cuCtxSetCurrent"];
  Call<int*> device = library["cuCtxGetDevice"];
  Call<> synchronize = library["cuCtxSynchronize"];
  Call<Handle, int*> is_capturing = library["cuStreamIsCapturing"];
  /// Empty if all of the above are there. Any of the rest may be null.
  std::string problem = library.problem();

  Call<int, const char**> error_text = library["cuGetErrorString"];
  Call<unsigned, int*, void**, Pointer> pointer_attributes = library["cuPointerGetAttributes"];
  Call<int*, int> get_device = library["cuDeviceGet"];
  Call<char*, int, int> bus_of_device = library["cuDeviceGetPCIBusId"];
  Call<Uuid*, int> uuid_of_device = library["cuDeviceGetUuid_v2"];
  Call<Context*, int> primary_context = library["cuDevicePrimaryCtxRetain"];
  Call<Context> push = library["cuCtxPushCurrent_v2"];
  Call<Context*> pop = library["cuCtxPopCurrent_v2"];
  Call<Handle*, const void*> load_module = library["cuModuleLoadData"];
  Call<Handle*, Handle, const char*> get_function = library["cuModuleGetFunction"];
  Call<Pointer*, std::size_t> allocate = library["cuMemAlloc_v2"];
  Call<Pointer, const void*, std::size_t> copy_in = library["cuMemcpyHtoD_v2"];
  Call<void*, Pointer, std::size_t> copy_out = library["cuMemcpyDtoH_v2"];
  Call<Pointer, unsigned char, std::size_t> set_bytes = library["cuMemsetD8_v2"];
  Call<Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle, void**,
       void**>
      launch_kernel = library["cuLaunchKernel"];
  Call<> start_profiler = library["cuProfilerStart"];
  Call<> stop_profiler = library["cuProfilerStop"];
  Call<int*, int, Handle, int> kernel_attribute = library["cuKernelGetAttribute"];
  // Since CUDA 12.4.
  Call<Handle, std::size_t, std::size_t*, std::size_t*> function_parameter =
      library["cuFuncGetParamInfo"];
  decltype(function_parameter) kernel_parameter = library["cuKernelGetParamInfo"];
};

/// The libraries to try, best first. One that is newer than the driver would load, and then refuse
/// to work. Versions are as CUDA counts them: 11080 is 11.8.
inline std::vector<std::string> cupti_names(int driver_version, const char* built_with = nullptr,
                                            int its_version = 0) {
  constexpr int kFirstWithOneNameForEachMajor = 12;
  std::vector<std::string> names;
  if (built_with != nullptr && its_version / 1000 <= driver_version / 1000) names = {built_with};
  for (int major = driver_version / 1000; major >= kFirstWithOneNameForEachMajor; --major)
    names.push_back("libcupti.so." + std::to_string(major));
  names.insert(names.end(),
               {"libcupti.so.11.8", "libcupti.so.11.7", "libcupti.so.11.6", "libcupti.so"});
  return names;
}

}  // namespace kp
