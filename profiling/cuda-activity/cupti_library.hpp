// The part of CUPTI that the tool uses, found at run time.
#pragma once

#include <cupti.h>

#include <array>
#include <cstddef>

#include "support/cuda/driver.hpp"

namespace kp {

// Every later version of these records starts with the same fields.
using KernelRecord = CUpti_ActivityKernel5;
using CopyRecord = CUpti_ActivityMemcpy3;
using PeerCopyRecord = CUpti_ActivityMemcpyPtoP2;
using FillRecord = CUpti_ActivityMemset2;
using MigrationRecord = CUpti_ActivityUnifiedMemoryCounter2;
#if CUPTI_API_VERSION >= 130000 && CUPTI_API_VERSION < 140000
static_assert(offsetof(KernelRecord, name) == offsetof(CUpti_ActivityKernel10, name));
static_assert(offsetof(KernelRecord, graphNodeId) == offsetof(CUpti_ActivityKernel10, graphNodeId));
static_assert(offsetof(CopyRecord, graphNodeId) == offsetof(CUpti_ActivityMemcpy6, graphNodeId));
static_assert(offsetof(PeerCopyRecord, graphNodeId) ==
              offsetof(CUpti_ActivityMemcpyPtoP4, graphNodeId));
static_assert(offsetof(FillRecord, graphNodeId) == offsetof(CUpti_ActivityMemset4, graphNodeId));
static_assert(offsetof(MigrationRecord, address) ==
              offsetof(CUpti_ActivityUnifiedMemoryCounter3, address));
#endif

inline constexpr std::array kRecordKinds{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                         CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2,
                                         CUPTI_ACTIVITY_KIND_MEMSET};

struct Cupti {
  VendorLibrary library;
  KP_BIND(library, subscribe, cuptiSubscribe);
  KP_BIND(library, unsubscribe, cuptiUnsubscribe);
  KP_BIND(library, enable_callback, cuptiEnableCallback);
  KP_BIND(library, enable_domain, cuptiEnableDomain);
  KP_BIND(library, callback_name, cuptiGetCallbackName);
  KP_BIND(library, result_text, cuptiGetResultString);
  KP_BIND(library, enable, cuptiActivityEnable);
  KP_BIND(library, choose_migrations, cuptiActivityConfigureUnifiedMemoryCounter);
  KP_BIND(library, finalize, cuptiFinalize);
  KP_BIND(library, version, cuptiGetVersion);
  KP_BIND(library, flush, cuptiActivityFlushAll);
  KP_BIND(library, next_record, cuptiActivityGetNextRecord);
  KP_BIND(library, dropped, cuptiActivityGetNumDroppedRecords);
  KP_BIND(library, use_buffers, cuptiActivityRegisterCallbacks);
  KP_BIND(library, read_clock, cuptiGetTimestamp);

  std::string describe(CUptiResult result) const {
    const char* text = nullptr;
    result_text(result, &text);
    return text != nullptr ? text : "unknown error";
  }
};

}  // namespace kp
