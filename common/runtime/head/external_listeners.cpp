#include "runtime/head/external_listeners.hpp"

namespace kp {

template <class Call>
void ExternalListeners::call_alone(bool& is_running, Call call) {
  const std::lock_guard lock(mutex_);
  if (is_dismissed_ || is_running) return;
  is_running = true;  // One that throws stays so, and is called no more.
  call();
  is_running = false;
}

class ExternalListeners::Counters final : public CounterListener {
 public:
  Counters(ExternalListeners& all, kp_counter_listener_v1 listener, void* context)
      : all_(all), listener_(listener), context_(context) {}

  void counter(const Counter& counter) override {
    const std::string name(counter.name);
    const std::string unit(counter.unit);
    const kp_counter_v1 plain{sizeof(plain), name.c_str(), unit.c_str(), counter.time,
                              counter.value};
    all_.call_alone(is_running_, [&] { listener_(context_, &plain); });
  }

 private:
  ExternalListeners& all_;
  kp_counter_listener_v1 listener_;
  void* context_;
  bool is_running_ = false;
};

class ExternalListeners::Devices final : public DeviceListener {
 public:
  Devices(ExternalListeners& all, kp_device_listener_v1 listener, void* context)
      : all_(all), listener_(listener), context_(context) {}

  void device_activity(const DeviceActivity& it) override {
    constexpr std::array kTypes{"kernel", "copy", "fill"};
    const std::string name(it.name);
    const std::string label(it.path != nullptr ? it.path->short_name() : "");
    const kp_device_activity_v1 plain{sizeof(plain), kTypes.at(static_cast<std::size_t>(it.type)),
                                      name.c_str(),  label.c_str(),
                                      it.device,     it.stream,
                                      it.start,      it.stop,
                                      it.bytes};
    all_.call_alone(is_running_, [&] { listener_(context_, &plain); });
  }

 private:
  ExternalListeners& all_;
  kp_device_listener_v1 listener_;
  void* context_;
  bool is_running_ = false;
};

void ExternalListeners::add_listener(kp_counter_listener_v1 listener, void* context) {
  run_.services.offer<CounterListener>(
      counters_.add(std::make_unique<Counters>(*this, listener, context)));
}

void ExternalListeners::add_listener(kp_device_listener_v1 listener, void* context) {
  run_.services.offer<DeviceListener>(
      devices_.add(std::make_unique<Devices>(*this, listener, context)));
}

void ExternalListeners::dismiss() {
  const std::lock_guard lock(mutex_);
  is_dismissed_ = true;
}

}  // namespace kp
