// Preloaded, it has Linux count its own clock in place of each hardware event, which a virtual
// machine lacks.
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include <array>
#include <cstdarg>

extern "C" [[gnu::visibility("default")]] long syscall(long number, ...) {
  std::array<long, 6> words{};
  va_list arguments;
  va_start(arguments, number);
  for (long& word : words) word = va_arg(arguments, long);
  va_end(arguments);
  auto* event = reinterpret_cast<perf_event_attr*>(words[0]);  // NOLINT(performance-no-int-to-ptr)
  if (number == SYS_perf_event_open && event->type == PERF_TYPE_HARDWARE) {
    event->type = PERF_TYPE_SOFTWARE;
    event->config = event->config == PERF_COUNT_HW_CACHE_MISSES ? PERF_COUNT_SW_DUMMY
                                                                : PERF_COUNT_SW_TASK_CLOCK;
  }
  const auto next = reinterpret_cast<long (*)(long, ...)>(dlsym(RTLD_NEXT, "syscall"));
  return next(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
