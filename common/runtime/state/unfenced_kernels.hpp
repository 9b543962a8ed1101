#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "runtime/state/path.hpp"

namespace kp {

/// The kernels that a thread has launched on a GPU since it last fenced them. A GPU's crash shows
/// only at a later call, and one of these caused it.
class UnfencedKernels {
 public:
  struct Entry {
    const Path* path;
    DeviceId device;
    std::uint64_t launches;
  };

  void add(const Path& kernel, DeviceId device) {
    const std::uint64_t own_bit = std::uint64_t{1} << (kernel.index % 64);
    for (std::size_t index = (listed_ & own_bit) != 0 ? 0 : size_; index < size_; ++index) {
      Entry& entry = entries_[index];
      if (entry.path != &kernel || entry.device.bits != device.bits) continue;
      ++entry.launches;
      return;
    }
    if (size_ == entries_.size()) {
      ++unlisted_;
      return;
    }
    listed_ |= own_bit;
    entries_[size_++] = {&kernel, device, 1};
  }

  /// A fence's id has no device number, and instance 0 stands for all.
  void end_fence(DeviceId fence) {
    const auto is_covered = [&](const Entry& entry) {
      return entry.device.back_end() == fence.back_end() &&
             (fence.instance() == 0 || entry.device.instance() == fence.instance());
    };
    size_ = std::remove_if(entries_.data(), entries_.data() + size_, is_covered) - entries_.data();
    if (size_ == 0) clear();
  }
  void clear() { listed_ = unlisted_ = size_ = 0; }

  /// In the order of their first launches.
  const Entry* begin() const { return entries_.data(); }
  const Entry* end() const { return entries_.data() + size_; }
  bool empty() const { return size_ == 0; }
  /// The launches of further kernels, for which there was no room.
  std::uint64_t unlisted() const { return unlisted_; }

 private:
  std::size_t size_ = 0;
  std::uint64_t listed_ = 0;  // A bit for each entry's path, which spares most launches a search.
  std::uint64_t unlisted_ = 0;
  std::array<Entry, 16> entries_{};
};

}  // namespace kp
