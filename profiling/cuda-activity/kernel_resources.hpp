// What each kernel asks of the GPU: registers, memory and blocks, and the occupancy that follows.
#pragma once

#include <cuda_occupancy.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <map>
#include <mutex>
#include <unordered_map>

#include "cupti_library.hpp"
#include "support/device/device_details.hpp"

namespace kp {

class KernelResourceLog {
 public:
  /// Asks the driver about the devices.
  explicit KernelResourceLog(const CudaDriver& driver) : driver_(driver) {
    int count = 0;
    driver.device_count(&count);
    for (CUdevice number = 0; number < count; ++number) {
      const auto ask = [&](CUdevice_attribute it) { return driver.attribute_of(number, it); };
      const auto bytes = [&](CUdevice_attribute it) { return static_cast<std::size_t>(ask(it)); };
      cudaOccDeviceProp& device = devices_.emplace_back();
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
      device.reservedSharedMemPerBlock =
          bytes(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK);
    }
  }

  /// A launch call has named this function for the first time.
  void note_function(CUfunction function, const char* name) {
    const std::lock_guard lock(mutex_);
    questions_.emplace(pthread_self(), std::pair(function, name));
    has_questions_ = true;
  }

  /// Asks the driver about the functions that were noted. It must not be called from CUPTI's
  /// callbacks, so this is for the end of the frame that launched them.
  void ask_driver() {
    if (has_questions_.load(std::memory_order_relaxed)) ask_about_functions();
  }

  void add(const KernelRecord& record, const Thread* thread, const Path* path) {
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

  void add_to(GpuProfile& profile, const DeviceDetails::NodeOf& node_of) const {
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

 private:
  /// For each path. Further ones push out the one with the least time.
  static constexpr std::size_t kMostVariants = 8;

  struct Variant {
    std::string name;
    KernelResources resources;
    double places = 0;  ///< For blocks, on the whole device.
  };

  void ask_about_functions() {
    std::unique_lock lock(mutex_);
    while (const auto question = questions_.extract(pthread_self())) {
      has_questions_ = !questions_.empty();
      lock.unlock();
      const auto& [function, name] = question.mapped();
      constexpr CUfunction_attribute kLocal = CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES;
      int bytes = 0;
      CUdevice device = 0;
      // CUDA 13's runtime launches a CUkernel, which the first call refuses and older drivers lack.
      const bool is_known =
          driver_.function_attribute(&bytes, kLocal, function) == CUDA_SUCCESS ||
          (driver_.kernel_attribute != nullptr && driver_.device(&device) == CUDA_SUCCESS &&
           driver_.kernel_attribute(&bytes, kLocal, function, device) == CUDA_SUCCESS);
      lock.lock();
      if (is_known) local_bytes_[name] = static_cast<std::uint64_t>(bytes);
    }
  }

  Variant variant_for(const KernelRecord& record, const KernelResources& asked) const {
    Variant variant{record.name, asked};
    if (record.deviceId >= devices_.size()) return variant;
    const cudaOccDeviceProp& device = devices_[record.deviceId];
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

  const CudaDriver& driver_;
  std::vector<cudaOccDeviceProp> devices_;
  mutable std::mutex mutex_;
  std::map<std::pair<const Thread*, const Path*>, std::vector<Variant>> by_path_;
  std::unordered_map<std::string, std::uint64_t> local_bytes_;  // By the function's name.
  std::multimap<pthread_t, std::pair<CUfunction, std::string>> questions_;
  std::atomic<bool> has_questions_{false};
};

}  // namespace kp
