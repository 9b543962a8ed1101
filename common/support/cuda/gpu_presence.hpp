// `kp run` may be on a login node, so the tools that serve only GPUs ask this for themselves.
#pragma once

#include <unistd.h>

#include "runtime/base/text.hpp"
#include "support/cuda/driver.hpp"

namespace kp {

/// The driver's library alone proves nothing: MPI and other libraries bring it along on any node.
inline bool node_has_cuda_gpu() {
  if (access("/dev/nvidiactl", F_OK) == 0) return true;
  // Not every system has that file. The call fails unless the program has started the driver.
  const auto count_devices = CudaDriver().device_count;
  int count = 0;
  return count_devices != nullptr && count_devices(&count) == 0 && count > 0;
}

/// The UUID of each device, by the program's numbers for them. None unless it has started CUDA.
inline std::vector<std::string> cuda_card_ids() {
  const auto ask = CudaDriver().uuid_of_device;
  std::vector<std::string> ids;
  for (CudaDriver::Uuid uuid{}; ask != nullptr && ask(&uuid, static_cast<int>(ids.size())) == 0;) {
    std::string& id = ids.emplace_back();
    for (const unsigned char byte : uuid) append(id, "{:02x}", byte);
  }
  return ids;
}

inline bool node_may_have_a_gpu() {
  return access("/dev/kfd", F_OK) == 0 || access("/dev/dri", F_OK) == 0 || node_has_cuda_gpu();
}

}  // namespace kp
