// The processor's own counters, for the calling thread.
#pragma once

#include <array>
#include <optional>

#include "formats/profile/host_profile.hpp"
#include "runtime/base/scope.hpp"

namespace kp {

/// It holds descriptors, which a program may close, so it lives for one launch only.
class HardwareCounters : NotCopyable {
 public:
  HardwareCounters();
  ~HardwareCounters();

  /// False where there are none, as in most virtual machines, or we may not use them.
  bool are_open() const { return events_.back() >= 0; }
  /// Nothing unless they have counted all the time since they were opened.
  std::optional<HardwareCounts> counts() const;

 private:
  std::array<int, 3> events_{-1, -1, -1};  // The first leads the group.
};

}  // namespace kp
