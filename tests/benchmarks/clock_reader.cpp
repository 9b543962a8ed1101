// The least that a tool can do if it times each event: it reads our clock, and keeps nothing.
#include "runtime/base/thread_clock.hpp"
#include "runtime/kokkos/kp_callbacks.hpp"

namespace {

kp::ThreadClock g_clock;  // The applications that it is run with launch from one thread.

}  // namespace

#define KP_EXPORT extern "C" [[gnu::visibility("default")]] void
// Kokkos's arguments stay unread in their registers, or on its own stack.
#define KP_READS_CLOCK(name) \
  KP_EXPORT kokkosp_##name() { g_clock.read(); }
#define KP_READS_CLOCK_TWICE(what) KP_READS_CLOCK(begin_##what) KP_READS_CLOCK(end_##what)

KP_READS_CLOCK_TWICE(parallel_for)
KP_READS_CLOCK_TWICE(parallel_reduce)
KP_READS_CLOCK_TWICE(parallel_scan)
KP_READS_CLOCK_TWICE(fence)
KP_READS_CLOCK_TWICE(deep_copy)
KP_READS_CLOCK(push_profile_region)
KP_READS_CLOCK(pop_profile_region)
KP_READS_CLOCK(allocate_data)
KP_READS_CLOCK(deallocate_data)

KP_EXPORT kokkosp_request_tool_settings(std::uint32_t /*count*/, kp::ToolSettings* settings) {
  settings->requires_global_fencing = false;
  g_clock.use_cycle_counter(kp::ThreadClock::cycle_counter_is_reliable());
}
