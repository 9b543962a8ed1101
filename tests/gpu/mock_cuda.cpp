// Stands for both CUDA's driver and CUPTI. With MOCK_CUDA_VERSION set, it claims that version and
// says when it is subscribed to.
#include "mock_cuda.hpp"

#include <cupti.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#if __has_include(<cupti_range_profiler.h>)
#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>
#endif

namespace {

using kp::test::MockKernel;

constexpr std::uint64_t kClockOffset = 777'000'000'000;  // CUPTI's clock is not the steady one.
enum CallId : std::uint32_t { kLaunch = 1, kSynchronize, kBeginCapture, kEndCapture, kLaunchGraph };

union Record {
  CUpti_ActivityKernel5 kernel;
  CUpti_ActivityUnifiedMemoryCounter2 pages;
};

struct State {
  kp::test::MockCuda controls;
  std::mutex mutex;
  CUpti_CallbackFunc callback = nullptr;
  void* user = nullptr;
  CUpti_BuffersCallbackRequestFunc request = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete = nullptr;
  bool is_recording = false;
  bool counts_pages = false;
  bool is_capturing = false;
  bool is_profiling = false;
  int threads_inside = 0;
  int detachments = 0;
  std::uint32_t correlation = 0;
  std::uint64_t latest_start = 0;
  std::uint64_t busy_until = 0;
  std::vector<Record> records;
  std::map<const void*, int> local_bytes;
  std::vector<MockKernel> profiled;
  std::uint8_t passes = 1;  ///< Two counters and the duration fit in one.
  const char* violation = nullptr;
};

State& state() {
  static auto* const it = new State;
  return *it;
}

std::uint64_t timestamp() {
  return static_cast<std::uint64_t>(std::chrono::steady_clock::now().time_since_epoch().count()) +
         kClockOffset;
}

void spend(double milliseconds) {
  if (state().controls.pass != nullptr) state().controls.pass(milliseconds);
}

std::uint64_t half_latency() {
  return static_cast<std::uint64_t>(500 * state().controls.latency_us);
}

void rule(bool holds, const char* otherwise) {
  if (!holds && state().violation == nullptr) state().violation = otherwise;
}

void deliver() {
  std::unique_lock lock(state().mutex);
  std::vector<Record> records;
  records.swap(state().records);
  const auto request = state().request;
  const auto complete = state().complete;
  lock.unlock();
  for (std::size_t next = 0; next < records.size();) {
    std::uint8_t* buffer = nullptr;
    std::size_t size = 0;
    std::size_t most = 0;
    request(&buffer, &size, &most);
    const std::size_t count = std::min(records.size() - next, size / sizeof(Record));
    std::memcpy(buffer, &records[next], count * sizeof(Record));
    complete(nullptr, 0, buffer, size, count * sizeof(Record));
    next += count;
  }
}

/// `work` gets the call's number, and runs under the lock.
template <class Work>
void driver_call(CallId id, const void* parameters, const char* symbol, Work work) {
  State& it = state();
  std::uint64_t scratch = 0;
  CUpti_CallbackData data{};
  data.functionParams = parameters;
  data.symbolName = symbol;
  data.context = reinterpret_cast<CUcontext>(&it);
  data.correlationData = &scratch;
  std::unique_lock lock(it.mutex);
  data.correlationId = ++it.correlation;
  const CUpti_CallbackFunc callback = it.callback;
  void* const user = it.user;
  ++it.threads_inside;
  const auto tell = [&](CUpti_ApiCallbackSite site) {
    data.callbackSite = site;
    lock.unlock();
    if (callback != nullptr) callback(user, CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
    lock.lock();
  };
  tell(CUPTI_API_ENTER);
  work(data.correlationId, callback != nullptr && it.is_recording);
  tell(CUPTI_API_EXIT);
  --it.threads_inside;
}

template <CallId Call>
void launch(const MockKernel& kernel) {
  cuLaunchKernel_params parameters{};
  parameters.f = reinterpret_cast<CUfunction>(const_cast<char*>(kernel.name));
  parameters.gridDimX = static_cast<unsigned>(kernel.blocks);
  parameters.gridDimY = parameters.gridDimZ = 1;
  bool is_full = false;
  driver_call(Call, &parameters, kernel.name, [&](std::uint32_t number, bool is_recorded) {
    State& it = state();
    it.local_bytes[kernel.name] = kernel.local_bytes;
    spend(0.004 + (is_recorded ? it.controls.recording_us / 1000 + kernel.blocks * 2e-8 : 0));
    if (it.is_capturing) return;
    if (it.is_profiling) it.profiled.push_back(kernel);
    it.latest_start = std::max(timestamp() + half_latency(), it.busy_until);
    it.busy_until = it.latest_start + static_cast<std::uint64_t>(kernel.microseconds *
                                                                 (it.is_profiling ? 5000 : 1000));
    if (!is_recorded) return;
    CUpti_ActivityKernel5& record = it.records.emplace_back().kernel;
    record.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
    record.start = it.latest_start;
    record.end = it.busy_until;
    const bool is_confused = it.detachments > 0 && it.controls.cupti_version < 130101;
    record.correlationId = Call == kLaunchGraph && is_confused ? number - 1 : number;
    record.graphNodeId = Call == kLaunchGraph ? 1 : 0;
    record.name = kernel.name;
    record.registersPerThread = static_cast<std::uint16_t>(kernel.registers);
    record.gridX = kernel.blocks;
    record.blockX = kernel.threads;
    record.gridY = record.gridZ = record.blockY = record.blockZ = 1;
    record.dynamicSharedMemory = kernel.shared_bytes;
    is_full = it.records.size() >= 4000;
  });
  if (is_full) std::thread(deliver).join();
}

void synchronize() {
  driver_call(kSynchronize, nullptr, nullptr, [](std::uint32_t, bool) {
    rule(!state().is_capturing, "the device was synchronised during a capture");
    const std::uint64_t seen_at = state().busy_until + half_latency();
    spend(std::max(static_cast<double>(seen_at - std::min(seen_at, timestamp())) / 1e6,
                   state().controls.idle_fence_us / 1000));
  });
}

void set_capturing(bool is_capturing) {
  driver_call(is_capturing ? kBeginCapture : kEndCapture, nullptr, nullptr,
              [&](std::uint32_t, bool) { state().is_capturing = is_capturing; });
}

void migrate(std::uint64_t address, std::uint64_t bytes, bool is_to_device, double milliseconds) {
  const std::lock_guard lock(state().mutex);
  if (!state().counts_pages) return;
  CUpti_ActivityUnifiedMemoryCounter2& record = state().records.emplace_back().pages;
  record.kind = CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER;
  record.counterKind = is_to_device
                           ? CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD
                           : CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH;
  record.start = is_to_device ? state().latest_start : timestamp();
  record.end = record.start + static_cast<std::uint64_t>(milliseconds * 1e6);
  record.address = address;
  record.value = bytes;
}

/// Changes the state under its lock, and succeeds.
template <class Change>
CUptiResult locked(Change change) {
  const std::lock_guard lock(state().mutex);
  change(state());
  return CUPTI_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

kp::test::MockCuda* mock_cuda() {
  kp::test::MockCuda& it = state().controls;
  it.launch = launch<kLaunch>;
  it.launch_graph = launch<kLaunchGraph>;
  it.synchronize = synchronize;
  it.set_capturing = set_capturing;
  it.migrate = migrate;
  it.detachments = [] {
    const std::lock_guard lock(state().mutex);
    return state().detachments;
  };
  it.violation = [] { return state().violation; };
  return &it;
}

CUresult cuDriverGetVersion(int* version) {
  const char* claimed = std::getenv("MOCK_CUDA_VERSION");
  *version = claimed != nullptr ? std::stoi(claimed) : CUDA_VERSION;
  return CUDA_SUCCESS;
}
CUresult cuDeviceGetCount(int* count) {
  if (std::getenv("MOCK_CUDA_NO_DEVICE") != nullptr) return CUDA_ERROR_NOT_INITIALIZED;
  return *count = 1, CUDA_SUCCESS;
}
CUresult cuCtxGetDevice(CUdevice* device) { return *device = 0, CUDA_SUCCESS; }
CUresult cuCtxGetCurrent(CUcontext* context) {
  return *context = reinterpret_cast<CUcontext>(&state()), CUDA_SUCCESS;
}
CUresult cuCtxSetCurrent(CUcontext /*context*/) { return CUDA_SUCCESS; }
CUresult cuCtxSynchronize() { return synchronize(), CUDA_SUCCESS; }
CUresult cuStreamIsCapturing(CUstream /*stream*/, CUstreamCaptureStatus* /*status*/) {
  const std::lock_guard lock(state().mutex);
  return state().is_capturing ? CUDA_ERROR_STREAM_CAPTURE_IMPLICIT : CUDA_SUCCESS;
}
CUresult cuFuncGetAttribute(int* value, CUfunction_attribute /*attribute*/, CUfunction function) {
  const std::lock_guard lock(state().mutex);
  return *value = state().local_bytes[function], CUDA_SUCCESS;
}
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice /*device*/) {
  std::map<CUdevice_attribute, int> a100{
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 8},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 2048},
      {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, 65536},
      {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 65536},
      {CU_DEVICE_ATTRIBUTE_WARP_SIZE, 32},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 108},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 49152},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 167936},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 166912},
      {CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK, 1024},
      {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 1'000'000},
      {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 4000}};
  return *value = a100[attribute], CUDA_SUCCESS;
}

CUptiResult cuptiGetVersion(std::uint32_t* version) {
  return *version = state().controls.cupti_version, CUPTI_SUCCESS;
}
CUptiResult cuptiGetTimestamp(std::uint64_t* time) { return *time = timestamp(), CUPTI_SUCCESS; }
CUptiResult cuptiGetResultString(CUptiResult /*result*/, const char** text) {
  return *text = "refused by the mock", CUPTI_SUCCESS;
}
CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain /*domain*/, std::uint32_t id,
                                 const char** name) {
  const std::vector names{"",
                          "cuLaunchKernel",
                          "cuCtxSynchronize",
                          "cuStreamBeginCapture_v2",
                          "cuStreamEndCapture",
                          "cuGraphLaunch"};
  if (id >= names.size()) return CUPTI_ERROR_INVALID_PARAMETER;
  return *name = names[id], CUPTI_SUCCESS;
}
CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback,
                           void* user) {
  if (state().controls.has_other_subscriber) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  if (std::getenv("MOCK_CUDA_VERSION") != nullptr) std::puts("subscribed");
  spend(9);
  return locked([&](State& it) {
    rule(it.callback == nullptr, "there were two subscribers");
    rule(!it.is_capturing, "CUPTI was attached during a capture");
    *handle = reinterpret_cast<CUpti_SubscriberHandle>(&it);
    it.callback = callback;
    it.user = user;
  });
}
CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle /*handle*/) {
  return locked([](State& it) { it.callback = nullptr; });
}
CUptiResult cuptiFinalize() {
  spend(3);
  return locked([](State& it) {
    rule(it.threads_inside == 1,
         "CUPTI was finalized beside another thread's call, or outside any");
    rule(it.records.empty(), "CUPTI was finalized with records to deliver");
    it.callback = nullptr;
    it.is_recording = it.counts_pages = false;
    it.correlation = 0;
    ++it.detachments;
  });
}
CUptiResult cuptiEnableCallback(std::uint32_t, CUpti_SubscriberHandle, CUpti_CallbackDomain,
                                CUpti_CallbackId) {
  return CUPTI_SUCCESS;
}
CUptiResult cuptiEnableDomain(std::uint32_t, CUpti_SubscriberHandle, CUpti_CallbackDomain) {
  return CUPTI_SUCCESS;
}
CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  return locked([&](State& it) {
    it.request = request;
    it.complete = complete;
  });
}
CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  return locked([&](State& it) {
    (kind == CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER ? it.counts_pages : it.is_recording) = true;
  });
}
CUptiResult cuptiActivityConfigureUnifiedMemoryCounter(CUpti_ActivityUnifiedMemoryCounterConfig*,
                                                       std::uint32_t) {
  return CUPTI_SUCCESS;
}
CUptiResult cuptiActivityFlushAll(std::uint32_t /*flags*/) { return deliver(), CUPTI_SUCCESS; }
CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext, std::uint32_t, std::size_t* dropped) {
  return *dropped = 0, CUPTI_SUCCESS;
}
CUptiResult cuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t used,
                                       CUpti_Activity** record) {
  std::uint8_t* next =
      *record == nullptr ? buffer : reinterpret_cast<std::uint8_t*>(*record) + sizeof(Record);
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return next < buffer + used ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

#if __has_include(<cupti_range_profiler.h>)
extern "C++" {
/// It is as old as CUDA 13.0, whatever the headers are.
template <class Parameters>
std::size_t size_known_for(const Parameters* /*given*/, std::size_t in_headers) {
  if constexpr (std::is_same_v<Parameters, CUpti_Profiler_Host_Initialize_Params>)
    return offsetof(Parameters, pHostObject) + sizeof(void*);
  if constexpr (std::is_same_v<Parameters, CUpti_Profiler_GetCounterAvailability_Params>)
    return offsetof(Parameters, pCounterAvailabilityImage) + sizeof(void*);
  return in_headers;
}
}

#define KP_MOCK(function, Parameters, ...)                                   \
  CUptiResult function(Parameters* given) {                                  \
    if (given->structSize > size_known_for(given, Parameters##_STRUCT_SIZE)) \
      return CUPTI_ERROR_INVALID_PARAMETER;                                  \
    return locked([&]([[maybe_unused]] State& it) { __VA_ARGS__; });         \
  }

CUptiResult cuptiProfilerInitialize(CUpti_Profiler_Initialize_Params* /*given*/) {
  return state().controls.denies_counters ? CUPTI_ERROR_INSUFFICIENT_PRIVILEGES : CUPTI_SUCCESS;
}
KP_MOCK(cuptiDeviceGetChipName, CUpti_Device_GetChipName_Params, given->pChipName = "GA100")
KP_MOCK(cuptiProfilerGetCounterAvailability, CUpti_Profiler_GetCounterAvailability_Params,
        given->counterAvailabilityImageSize = 1)
KP_MOCK(cuptiProfilerHostInitialize, CUpti_Profiler_Host_Initialize_Params, {})
KP_MOCK(cuptiProfilerHostDeinitialize, CUpti_Profiler_Host_Deinitialize_Params, {})
CUptiResult cuptiProfilerHostConfigAddMetrics(CUpti_Profiler_Host_ConfigAddMetrics_Params* given) {
  const char* missing = state().controls.missing_counter;
  const bool asks_for_it =
      std::any_of(given->ppMetricNames, given->ppMetricNames + given->numMetrics,
                  [&](const char* name) { return missing && std::strstr(name, missing); });
  return locked([&](State& it) { it.passes = asks_for_it ? 0 : given->numMetrics > 3 ? 2 : 1; });
}
CUptiResult cuptiProfilerHostGetConfigImageSize(
    CUpti_Profiler_Host_GetConfigImageSize_Params* given) {
  given->configImageSize = 1;
  return state().passes > 0 ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_METRIC_NAME;
}
KP_MOCK(cuptiProfilerHostGetConfigImage, CUpti_Profiler_Host_GetConfigImage_Params,
        *given->pConfigImage = it.passes)
KP_MOCK(cuptiProfilerHostGetNumOfPasses, CUpti_Profiler_Host_GetNumOfPasses_Params,
        given->numOfPasses = *given->pConfigImage)
KP_MOCK(cuptiRangeProfilerEnable, CUpti_RangeProfiler_Enable_Params,
        given->pRangeProfilerObject = reinterpret_cast<CUpti_RangeProfiler_Object*>(&it);
        spend(20))
KP_MOCK(cuptiRangeProfilerDisable, CUpti_RangeProfiler_Disable_Params, {})
KP_MOCK(cuptiRangeProfilerGetCounterDataSize, CUpti_RangeProfiler_GetCounterDataSize_Params,
        given->counterDataSize = 1)
KP_MOCK(cuptiRangeProfilerCounterDataImageInitialize,
        CUpti_RangeProfiler_CounterDataImage_Initialize_Params, it.profiled.clear())
KP_MOCK(cuptiRangeProfilerSetConfig, CUpti_RangeProfiler_SetConfig_Params,
        rule(*given->pConfig == 1, "a kernel would have been replayed"))
KP_MOCK(cuptiRangeProfilerStart, CUpti_RangeProfiler_Start_Params, it.is_profiling = true)
KP_MOCK(cuptiRangeProfilerStop, CUpti_RangeProfiler_Stop_Params, it.is_profiling = false)
KP_MOCK(cuptiRangeProfilerDecodeData, CUpti_RangeProfiler_DecodeData_Params, {})
KP_MOCK(cuptiRangeProfilerGetCounterDataInfo, CUpti_RangeProfiler_GetCounterDataInfo_Params,
        given->numTotalRanges = it.profiled.size())

CUptiResult cuptiProfilerHostEvaluateToGpuValues(
    CUpti_Profiler_Host_EvaluateToGpuValues_Params* given) {
  const MockKernel& kernel = state().profiled.at(given->rangeIndex);
  for (std::size_t i = 0; i < given->numMetrics; ++i) {
    const auto is = [&](const char* part) {
      return std::strstr(given->ppMetricNames[i], part) != nullptr;
    };
    given->pMetricValues[i] = is("duration") ? kernel.microseconds * 1000
                              : is("dram")   ? kernel.dram_bytes
                              : is("fp64")   ? kernel.fp64_percent
                                             : 5;
  }
  return CUPTI_SUCCESS;
}
#endif
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
