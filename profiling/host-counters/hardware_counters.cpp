#include "hardware_counters.hpp"

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace kp {

HardwareCounters::HardwareCounters() {
  constexpr std::array kEvents{PERF_COUNT_HW_CPU_CYCLES, PERF_COUNT_HW_INSTRUCTIONS,
                               PERF_COUNT_HW_CACHE_MISSES};
  for (std::size_t i = 0; i < kEvents.size() && (i == 0 || events_[i - 1] >= 0); ++i) {
    perf_event_attr event{};
    event.size = sizeof(event);
    event.type = PERF_TYPE_HARDWARE;
    event.config = kEvents[i];
    event.read_format =
        PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    event.exclude_kernel = event.exclude_hv = true;
    events_[i] = static_cast<int>(
        syscall(SYS_perf_event_open, &event, 0, -1, events_[0], PERF_FLAG_FD_CLOEXEC));
  }
}

HardwareCounters::~HardwareCounters() {
  for (const int event : events_) {
    if (event >= 0) close(event);
  }
}

std::optional<HardwareCounts> HardwareCounters::counts() const {
  struct {
    std::uint64_t events;
    std::uint64_t time_enabled;
    std::uint64_t time_running;
    HardwareCounts counts;
  } group{};
  const bool is_whole = are_open() && read(events_[0], &group, sizeof(group)) == sizeof(group) &&
                        group.time_running == group.time_enabled && group.counts.cycles > 0;
  return is_whole ? std::optional(group.counts) : std::nullopt;
}

}  // namespace kp
