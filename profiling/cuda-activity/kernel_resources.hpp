// What each kernel asks of the GPU: registers, memory and blocks, and the occupancy that follows.
#pragma once

#include <map>
#include <mutex>
#include <unordered_map>

#include "cupti_library.hpp"
#include "support/device/device_details.hpp"

namespace kp {

class KernelResourceLog {
 public:
  /// Asks the driver about the devices.
  explicit KernelResourceLog(const CudaDriver& driver);
  ~KernelResourceLog();
  KernelResourceLog(const KernelResourceLog&) = delete;
  KernelResourceLog& operator=(const KernelResourceLog&) = delete;

  /// A launch call has named this function for the first time.
  void note_function(CUfunction function, const char* name);
  /// Asks the driver about the functions that were noted. It must not be called from CUPTI's
  /// callbacks, so this is for the end of the frame that launched them.
  void ask_driver() {
    if (has_questions_.load(std::memory_order_relaxed)) ask_about_functions();
  }

  void add(const KernelRecord& record, const Thread* thread, const Path* path);
  void add_to(GpuProfile& profile, const DeviceDetails::NodeOf& node_of) const;

 private:
  /// For each path. Further ones push out the one with the least time.
  static constexpr std::size_t kMostVariants = 8;

  struct Device;
  struct Variant {
    std::string name;
    KernelResources resources;
    double places = 0;  ///< For blocks, on the whole device.
  };

  void ask_about_functions();
  Variant variant_for(const KernelRecord& record, const KernelResources& asked) const;

  const CudaDriver& driver_;
  std::vector<Device> devices_;
  mutable std::mutex mutex_;
  std::map<std::pair<const Thread*, const Path*>, std::vector<Variant>> by_path_;
  std::unordered_map<std::string, std::uint64_t> local_bytes_;  // By the function's name.
  std::vector<std::tuple<pthread_t, CUfunction, std::string>> questions_;
  std::atomic<bool> has_questions_{false};
};

}  // namespace kp
