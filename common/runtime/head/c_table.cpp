// The functions behind kp_tools.h. No exception leaves them, and `errno` survives them.
#include <cmath>
#include <cstdlib>

#include "runtime/head/entry.hpp"

// We define what the rest of that header looks for.
#define KP_TOOLS_NO_CLIENT
#include "runtime/tool/kp_tools.h"

namespace kp {
namespace {

/// 0 if there is a session and `action` returns true.
template <class Action>
int status_of(Action action) {
  bool succeeded = false;
  with_session([&](Session& session) { succeeded = action(session); });
  return succeeded ? 0 : -1;
}

int publish_counter(const char* name, const char* unit, double value) {
  return status_of([&](Session& session) {
    return name != nullptr && std::isfinite(value) &&
           publish(session.run, Counter{name, text(unit), now(), value});
  });
}

/// Is offered as the one service that it has a function for.
struct OutsideListener final : CounterListener, DeviceListener {
  OutsideListener(Session& of_session, void* its_context)
      : session(of_session), context(its_context) {}

  void counter(const Counter& it) override {
    const std::string name(it.name);
    const std::string unit(it.unit);
    call_alone(of_counters, {sizeof(kp_counter_v1), name.c_str(), unit.c_str(), it.time, it.value});
  }

  void device_activity(const DeviceActivity& it) override {
    constexpr std::array kTypes{"kernel", "copy", "fill"};
    const std::string name(it.name);
    const std::string label(it.path != nullptr ? it.path->short_name() : "");
    call_alone(of_devices,
               {sizeof(kp_device_activity_v1), kTypes.at(static_cast<std::size_t>(it.type)),
                name.c_str(), label.c_str(), it.device, it.stream, it.start, it.stop, it.bytes});
  }

  template <class Plain>
  void call_alone(void (*function)(void*, const Plain*), const Plain& plain) {
    const std::lock_guard lock(session.listening);
    if (session.has_dismissed_listeners || is_running) return;
    is_running = true;  // One that throws stays so, and is called no more.
    function(context, &plain);
    is_running = false;
  }

  Session& session;
  void* context;
  kp_counter_listener_v1 of_counters = nullptr;
  kp_device_listener_v1 of_devices = nullptr;
  bool is_running = false;
};

template <class Service, auto Member, class Function>
int listen(Function function, void* context) {
  return status_of([&](Session& session) {
    if (function == nullptr) return false;
    auto* listener = new OutsideListener(session, context);  // It lasts as the session does.
    listener->*Member = function;
    session.run.services.offer<Service>(*listener);
    // Without Kokkos::finalize, the listener's static data goes before our last report.
    std::atexit([] { with_session([](Session& ending) { ending.dismiss_listeners(); }); });
    return true;
  });
}

const char* current_region() {
  const Session* session = g_session;
  if (session == nullptr) return "";
  const Thread* thread = session->run.threads.caller();
  if (thread == nullptr) thread = session->first_thread();
  const Path* path = thread != nullptr ? thread->position() : nullptr;
  while (path != nullptr && path->kind != Kind::region) path = path->parent;
  return path != nullptr ? path->text : "";
}

std::uint64_t begin_call(const char* label, std::uint64_t bytes) {
  std::uint64_t id = 0;
  with_session([&](Session& session) { id = session.begin_call(text(label), {bytes}); });
  return id;
}

void end_call(std::uint64_t id) {
  with_session([&](Session& session) { session.end_call(id, std::nullopt); });
}

int offer_service(const char* name, kp_service_function_v1 function, void* context) {
  return status_of([&](Session& session) {
    return name != nullptr && function != nullptr &&
           session.run.services.offer(name,
                                      [=](void* request) { return function(context, request); });
  });
}

int call_service(const char* name, void* request) {
  int result = -1;
  with_session([&](Session& session) {
    result = session.run.services.call(text(name), request).value_or(-1);
  });
  return result;
}

constexpr kp_tools_v1 kTable{sizeof(kp_tools_v1),
                             1,
                             publish_counter,
                             listen<CounterListener, &OutsideListener::of_counters>,
                             listen<DeviceListener, &OutsideListener::of_devices>,
                             current_region,
                             begin_call,
                             end_call,
                             offer_service,
                             call_service};

}  // namespace
}  // namespace kp

extern "C" [[gnu::visibility("default")]] const kp_tools_v1* kp_connect_v1() {
  kp::Session* session = kp::g_session;
  if (session == nullptr) return nullptr;
  session->track_regions();
  if (session->is_running()) kp::g_wanted |= kp::kRegions;
  return &kp::kTable;
}

/// Calls a named service. Returns its result, or -1 if no running tool offers it.
extern "C" [[gnu::visibility("default")]] int kp_service_v1(const char* name, void* request) {
  const int started = kp::status_of([](kp::Session& session) { return session.start(); });
  return started == 0 ? kp::call_service(name, request) : -1;
}
