#include "runtime/tool/common_services.hpp"

namespace kp {
namespace {

/// A listener that throws costs the others nothing.
template <class Listener, class Tell>
void tell_each(const Run& run, Tell tell) {
  run.services.for_each<Listener>([&](Listener& listener) {
    try {
      tell(listener);
    } catch (...) {
      run.warnings.warn("listener failed",
                        "a tool failed on another's data ({}); its results may be incomplete.",
                        describe_exception());
    }
  });
}

}  // namespace

bool publish(const Run& run, const Counter& counter) {
  if (!run.facts.is_under_way) return false;
  tell_each<CounterListener>(run, [&](CounterListener& it) { it.counter(counter); });
  return true;
}

void publish(const Run& run, const DeviceActivity& activity) {
  const Visit visit = run.head.enter();
  if (visit.thread() == nullptr) return;
  tell_each<DeviceListener>(run, [&](DeviceListener& it) { it.device_activity(activity); });
}

void warn_of_too_many_counters(const Run& run, std::string_view name) {
  run.warnings.warn("counters", "there are over {} counters; leaving out {} and later ones.",
                    CounterListener::kMostNames, in_quotes(name));
}

}  // namespace kp
