#include "kernel_resources.hpp"

#include <cuda_occupancy.h>

#include <algorithm>
#include <climits>

namespace kp {

struct KernelResourceLog::Device : cudaOccDeviceProp {};

KernelResourceLog::KernelResourceLog(const CudaDriver& driver) : driver_(driver) {
  int count = 0;
  driver.device_count(&count);
  for (CUdevice number = 0; number < count; ++number) {
    const auto ask = [&](CUdevice_attribute it) { return driver.attribute_of(number, it); };
    const auto bytes = [&](CUdevice_attribute it) { return static_cast<std::size_t>(ask(it)); };
    Device& device = devices_.emplace_back();
    device.computeMajor = ask(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    device.computeMinor = ask(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    device.maxThreadsPerBlock = ask(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    device.maxThreadsPerMultiprocessor = ask(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
    device.regsPerBlock = ask(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK);
    device.regsPerMultiprocessor = ask(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR);
    device.warpSize = ask(CU_DEVICE_ATTRIBUTE_WARP_SIZE);
    device.numSms = ask(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    device.sharedMemPerBlock = bytes(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
    device.sharedMemPerMultiprocessor =
        bytes(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
    device.sharedMemPerBlockOptin = bytes(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    device.reservedSharedMemPerBlock = bytes(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK);
  }
}

KernelResourceLog::~KernelResourceLog() = default;

void KernelResourceLog::note_function(CUfunction function, const char* name) {
  const std::lock_guard lock(mutex_);
  questions_.emplace_back(pthread_self(), function, name);
  has_questions_ = true;
}

void KernelResourceLog::ask_about_functions() {
  // CUDA 13's runtime launches a CUkernel, which the first call refuses and older drivers lack.
  using AskKernel = CUresult(int*, CUfunction_attribute, CUfunction, CUdevice);
  auto* const kernel_attribute =
      VendorLibrary({"libcuda.so.1"}, true).find<AskKernel>("cuKernelGetAttribute");
  std::unique_lock lock(mutex_);
  const auto own = std::partition(questions_.begin(), questions_.end(), [](const auto& it) {
    return pthread_equal(std::get<0>(it), pthread_self()) == 0;
  });
  const std::vector<decltype(questions_)::value_type> asked(own, questions_.end());
  questions_.erase(own, questions_.end());
  has_questions_ = !questions_.empty();
  for (const auto& [thread, function, name] : asked) {
    lock.unlock();
    constexpr CUfunction_attribute kLocal = CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES;
    int bytes = 0;
    CUdevice device = 0;
    const bool is_known = driver_.function_attribute(&bytes, kLocal, function) == CUDA_SUCCESS ||
                          (kernel_attribute != nullptr && driver_.device(&device) == CUDA_SUCCESS &&
                           kernel_attribute(&bytes, kLocal, function, device) == CUDA_SUCCESS);
    lock.lock();
    if (is_known) local_bytes_[name] = static_cast<std::uint64_t>(bytes);
  }
}

KernelResourceLog::Variant KernelResourceLog::variant_for(const KernelRecord& record,
                                                          const KernelResources& asked) const {
  Variant variant{record.name, asked};
  if (record.deviceId >= devices_.size()) return variant;
  const Device& device = devices_[record.deviceId];
  KernelResources& it = variant.resources;
  it.multiprocessors = static_cast<std::uint64_t>(device.numSms);

  cudaOccFuncAttributes function;
  function.maxThreadsPerBlock = INT_MAX;
  function.numRegs = record.registersPerThread;
  function.sharedSizeBytes = static_cast<std::size_t>(record.staticSharedMemory);
  function.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  function.maxDynamicSharedSizeBytes = static_cast<std::size_t>(record.dynamicSharedMemory);
  cudaOccDeviceState state;
  if (record.isSharedMemoryCarveoutRequested != 0)
    state.carveoutConfig = record.sharedMemoryCarveoutRequested;
  cudaOccResult result{};
  const auto threads = static_cast<int>(it.block_threads);
  if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &function, &state, threads,
                                              function.maxDynamicSharedSizeBytes) !=
      CUDA_OCC_SUCCESS)
    return variant;  // As for a device that is newer than the build.
  const int blocks = result.activeBlocksPerMultiprocessor;
  const int warps = (threads + device.warpSize - 1) / device.warpSize;
  variant.places = static_cast<double>(blocks) * device.numSms;
  it.occupancy =
      std::min(ratio(blocks * warps * device.warpSize, device.maxThreadsPerMultiprocessor), 1.0);
  it.limit = it.occupancy == 1                      ? OccupancyLimit::none
             : result.blockLimitRegs == blocks      ? OccupancyLimit::registers
             : result.blockLimitSharedMem == blocks ? OccupancyLimit::shared_memory
                                                    : OccupancyLimit::block_size;
  return variant;
}

void KernelResourceLog::add(const KernelRecord& record, const Thread* thread, const Path* path) {
  if (path == nullptr || !is_kernel(path->kind) || record.name == nullptr) return;
  KernelResources asked;
  asked.registers = record.registersPerThread;
  asked.shared_bytes = static_cast<std::uint64_t>(record.staticSharedMemory) +
                       static_cast<std::uint64_t>(record.dynamicSharedMemory);
  asked.block_threads =
      static_cast<std::uint64_t>(std::int64_t{record.blockX} * record.blockY * record.blockZ);

  const std::lock_guard lock(mutex_);
  std::vector<Variant>& variants = by_path_[{thread, path}];
  auto known = std::find_if(variants.begin(), variants.end(), [&](const Variant& it) {
    return it.resources.is_same_function_as(asked) && it.name == record.name;
  });
  if (known == variants.end()) {
    if (variants.size() == kMostVariants) {
      variants.erase(std::min_element(variants.begin(), variants.end(), [](auto& a, auto& b) {
        return a.resources.time < b.resources.time;
      }));
    }
    known = variants.insert(variants.end(), variant_for(record, asked));
  }
  asked.time = seconds(static_cast<Nanoseconds>(record.end - record.start));
  asked.blocks = static_cast<double>(record.gridX) * record.gridY * record.gridZ;
  const auto share_of = [&](double places) {
    return asked.blocks < places ? asked.blocks / places : 1;
  };
  asked.spread = share_of(static_cast<double>(known->resources.multiprocessors));
  asked.fill = share_of(known->places);
  known->resources.merge(asked);
}

void KernelResourceLog::add_to(GpuProfile& profile, const DeviceDetails::NodeOf& node_of) const {
  const std::lock_guard lock(mutex_);
  for (const auto& [place, variants] : by_path_) {
    const std::optional<NodeId> node = node_of(place.first, place.second);
    if (!node) continue;
    for (const Variant& variant : variants) {
      KernelResources resources = variant.resources;
      // The records have a field for this, but CUPTI leaves it at zero.
      if (const auto bytes = local_bytes_.find(variant.name); bytes != local_bytes_.end())
        resources.local_bytes = bytes->second;
      profile.resources[*node].merge(resources);
    }
  }
}

}  // namespace kp
