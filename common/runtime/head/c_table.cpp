// The functions behind kp_tools.h. No exception leaves them, and `errno` survives them.
#include <cmath>
#include <cstdlib>

#include "runtime/head/entry.hpp"
#include "runtime/head/head.hpp"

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

template <class Listener>
int listen(Listener listener, void* context) {
  return status_of([&](Session& session) {
    if (listener == nullptr) return false;
    session.external_listeners.add_listener(listener, context);
    // Without Kokkos::finalize, the listener's static data goes before our last report.
    std::atexit([] { with_session([](Session& ending) { ending.external_listeners.dismiss(); }); });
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
                             listen<kp_counter_listener_v1>,
                             listen<kp_device_listener_v1>,
                             current_region,
                             begin_call,
                             end_call,
                             offer_service,
                             call_service};

}  // namespace
}  // namespace kp

const kp_tools_v1* kp_connect_v1() {
  kp::Session* session = kp::g_session;
  if (session == nullptr) return nullptr;
  session->track_regions();
  if (session->is_running()) kp::g_wanted |= kp::kRegions;
  return &kp::kTable;
}

int kp_service_v1(const char* name, void* request) {
  const int started = kp::status_of([](kp::Session& session) { return session.start(); });
  return started == 0 ? kp::call_service(name, request) : -1;
}
