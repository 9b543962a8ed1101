// The part of CUPTI and of the driver that the tool uses, found at run time.
#pragma once

#include <cupti.h>

#include <array>
#include <cstddef>

#include "runtime/base/vendor_library.hpp"

namespace kp {

// Every later version of these records starts with the same fields.
using KernelRecord = CUpti_ActivityKernel4;
using MigrationRecord = CUpti_ActivityUnifiedMemoryCounter2;
#if CUPTI_API_VERSION >= 130000 && CUPTI_API_VERSION < 140000
static_assert(offsetof(KernelRecord, name) == offsetof(CUpti_ActivityKernel10, name));
static_assert(offsetof(KernelRecord, correlationId) ==
              offsetof(CUpti_ActivityKernel10, correlationId));
static_assert(offsetof(CUpti_ActivityMemcpy, correlationId) ==
              offsetof(CUpti_ActivityMemcpy6, correlationId));
static_assert(offsetof(CUpti_ActivityMemset, correlationId) ==
              offsetof(CUpti_ActivityMemset4, correlationId));
static_assert(offsetof(MigrationRecord, address) ==
              offsetof(CUpti_ActivityUnifiedMemoryCounter3, address));
#endif

inline constexpr std::array kRecordKinds{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                         CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2,
                                         CUPTI_ACTIVITY_KIND_MEMSET};

/// The libraries to try, best first. One that is newer than the driver would load, and then refuse
/// to work. Versions are as CUDA counts them: 11080 is 11.8.
inline std::vector<std::string> cupti_names(int driver_version) {
  constexpr int kFirstWithOneNameForEachMajor = 12;
  const int driver_major = driver_version / 1000;
  std::vector<std::string> names;
  if (CUDA_VERSION / 1000 <= driver_major) names.emplace_back(KP_CUPTI_PATH);
  for (int major = driver_major; major >= kFirstWithOneNameForEachMajor; --major) {
    names.push_back("libcupti.so." + std::to_string(major));
  }
  names.insert(names.end(),
               {"libcupti.so.11.8", "libcupti.so.11.7", "libcupti.so.11.6", "libcupti.so"});
  return names;
}

struct Cupti {
  VendorLibrary library;
  decltype(cuptiSubscribe)* subscribe = KP_FIND_IN(library, cuptiSubscribe);
  decltype(cuptiUnsubscribe)* unsubscribe = KP_FIND_IN(library, cuptiUnsubscribe);
  decltype(cuptiEnableCallback)* enable_callback = KP_FIND_IN(library, cuptiEnableCallback);
  decltype(cuptiEnableDomain)* enable_domain = KP_FIND_IN(library, cuptiEnableDomain);
  decltype(cuptiGetCallbackName)* callback_name = KP_FIND_IN(library, cuptiGetCallbackName);
  decltype(cuptiGetResultString)* result_text = KP_FIND_IN(library, cuptiGetResultString);
  decltype(cuptiActivityEnable)* enable = KP_FIND_IN(library, cuptiActivityEnable);
  decltype(cuptiActivityConfigureUnifiedMemoryCounter)* choose_migrations =
      KP_FIND_IN(library, cuptiActivityConfigureUnifiedMemoryCounter);
  decltype(cuptiFinalize)* finalize = KP_FIND_IN(library, cuptiFinalize);
  decltype(cuptiGetVersion)* version = KP_FIND_IN(library, cuptiGetVersion);
  decltype(cuptiActivityFlushAll)* flush = KP_FIND_IN(library, cuptiActivityFlushAll);
  decltype(cuptiActivityGetNextRecord)* next_record =
      KP_FIND_IN(library, cuptiActivityGetNextRecord);
  decltype(cuptiActivityGetNumDroppedRecords)* dropped =
      KP_FIND_IN(library, cuptiActivityGetNumDroppedRecords);
  decltype(cuptiActivityRegisterCallbacks)* use_buffers =
      KP_FIND_IN(library, cuptiActivityRegisterCallbacks);
  decltype(cuptiGetTimestamp)* read_clock = KP_FIND_IN(library, cuptiGetTimestamp);

  std::string describe(CUptiResult result) const {
    const char* text = nullptr;
    result_text(result, &text);
    return text != nullptr ? text : "unknown error";
  }
};

/// The program's own driver. The names are the symbols', which cuda.h may hide behind macros.
struct CudaDriver {
  VendorLibrary library{{"libcuda.so.1"}, true};
  CUresult (*version)(int*) = library.find<CUresult(int*)>("cuDriverGetVersion");
  CUresult (*device_count)(int*) = library.find<CUresult(int*)>("cuDeviceGetCount");
  decltype(cuDeviceGetAttribute)* device_attribute = KP_FIND_IN(library, cuDeviceGetAttribute);
  decltype(cuFuncGetAttribute)* function_attribute = KP_FIND_IN(library, cuFuncGetAttribute);
  decltype(cuCtxGetCurrent)* context = KP_FIND_IN(library, cuCtxGetCurrent);
  decltype(cuCtxSetCurrent)* set_context = KP_FIND_IN(library, cuCtxSetCurrent);
  CUresult (*device)(CUdevice*) = library.find<CUresult(CUdevice*)>("cuCtxGetDevice");
  CUresult (*synchronize)() = library.find<CUresult()>("cuCtxSynchronize");
  decltype(cuStreamIsCapturing)* is_capturing = KP_FIND_IN(library, cuStreamIsCapturing);

  /// 0 if it is not known.
  int attribute_of(CUdevice number, CUdevice_attribute attribute) const {
    int value = 0;
    device_attribute(&value, attribute, number);
    return value;
  }
};

}  // namespace kp
