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
  /// Is offered as the one service that it has a function for.
  struct Listener final : CounterListener, DeviceListener {
    Listener(ExternalListeners& owner, void* its_context) : all(owner), context(its_context) {}
    void counter(const Counter& counter) override;
    void device_activity(const DeviceActivity& it) override;
    template <class Plain>
    void call_alone(void (*listener)(void*, const Plain*), const Plain& plain);

    ExternalListeners& all;
    void* context;
    kp_counter_listener_v1 of_counters = nullptr;
    kp_device_listener_v1 of_devices = nullptr;
    bool is_running = false;
  };

  const Run& run_;
  GrowingList<Listener> listeners_;
  std::recursive_mutex mutex_;
  bool is_dismissed_ = false;
};

}  // namespace kp
