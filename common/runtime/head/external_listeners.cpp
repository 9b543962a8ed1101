#include "runtime/head/external_listeners.hpp"

namespace kp {

void ExternalListeners::Listener::counter(const Counter& counter) {
  const std::string name(counter.name);
  const std::string unit(counter.unit);
  call_alone(of_counters,
             {sizeof(kp_counter_v1), name.c_str(), unit.c_str(), counter.time, counter.value});
}

void ExternalListeners::Listener::device_activity(const DeviceActivity& it) {
  constexpr std::array kTypes{"kernel", "copy", "fill"};
  const std::string name(it.name);
  const std::string label(it.path != nullptr ? it.path->short_name() : "");
  call_alone(of_devices,
             {sizeof(kp_device_activity_v1), kTypes.at(static_cast<std::size_t>(it.type)),
              name.c_str(), label.c_str(), it.device, it.stream, it.start, it.stop, it.bytes});
}

template <class Plain>
void ExternalListeners::Listener::call_alone(void (*listener)(void*, const Plain*),
                                             const Plain& plain) {
  const std::lock_guard lock(all.mutex_);
  if (all.is_dismissed_ || is_running) return;
  is_running = true;  // One that throws stays so, and is called no more.
  listener(context, &plain);
  is_running = false;
}

void ExternalListeners::add_listener(kp_counter_listener_v1 listener, void* context) {
  Listener& added = listeners_.add(std::make_unique<Listener>(*this, context));
  added.of_counters = listener;
  run_.services.offer<CounterListener>(added);
}

void ExternalListeners::add_listener(kp_device_listener_v1 listener, void* context) {
  Listener& added = listeners_.add(std::make_unique<Listener>(*this, context));
  added.of_devices = listener;
  run_.services.offer<DeviceListener>(added);
}

void ExternalListeners::dismiss() {
  const std::lock_guard lock(mutex_);
  is_dismissed_ = true;
}

}  // namespace kp
