#pragma once

#include <mutex>

#include "runtime/tool/common_services.hpp"

// We define what the rest of that header looks for.
#define KP_TOOLS_NO_CLIENT
#include "runtime/tool/kp_tools.h"

namespace kp {

/// The listeners that came through kp_tools.h, as services like any others.
class ExternalListeners {
 public:
  explicit ExternalListeners(const Run& run) : run_(run) {}

  void add_listener(kp_counter_listener_v1 listener, void* context);
  void add_listener(kp_device_listener_v1 listener, void* context);
  /// Waits for the listener that is running, and calls none again: their owners are about to end.
  void dismiss();

 private:
  class Counters;
  class Devices;

  template <class Call>
  void call_alone(bool& is_running, Call call);

  const Run& run_;
  GrowingList<CounterListener> counters_;
  GrowingList<DeviceListener> devices_;
  std::recursive_mutex mutex_;
  bool is_dismissed_ = false;
};

}  // namespace kp
