/* Lets any Kokkos tool, or the program itself, talk to the other tools of the run. It is C99 and
 * C++, needs only -ldl, and does nothing unless one of our libraries is the first in
 * KOKKOS_TOOLS_LIBS or is linked in. docs/outside-tools.md walks through it.
 *
 * Every function may be called from any thread, but not from a signal handler. A later release only
 * adds members at the end of these structures; `size` says how many are there. */
#ifndef KP_TOOLS_H
#define KP_TOOLS_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming) */
#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Times are nanoseconds of CLOCK_MONOTONIC. Texts are never null, and last only during the call. */
struct kp_counter_v1 {
  size_t size;
  const char* name;
  const char* unit;
  int64_t time;
  double value;
};

/* Work that a device did, as the device timed it. It arrives late, and in any order. */
struct kp_device_activity_v1 {
  size_t size;
  const char* type;  /* "kernel", "copy" or "fill" */
  const char* name;  /* The device's own name for it. */
  const char* label; /* Of the kernel, copy or region that launched it; empty if that is unknown. */
  uint32_t device;
  uint32_t stream;
  int64_t start;
  int64_t stop;
  uint64_t bytes;
};

typedef void (*kp_counter_listener_v1)(void* context, const struct kp_counter_v1* counter);
typedef void (*kp_device_listener_v1)(void* context, const struct kp_device_activity_v1* activity);
/* Returns 0 or more. Whoever offers it says what `request` points to. */
typedef int (*kp_service_function_v1)(void* context, void* request);

/* The functions that return an int give 0 for success, and -1 where there is no run or they refuse.
 */
struct kp_tools_v1 {
  size_t size;
  int is_connected;

  /* A reading taken now, for the timelines, the profile and every listener. It is refused until all
   * tools have started, and if it is not finite. Hold no lock that a listener takes. */
  int (*publish_counter)(const char* name, const char* unit, double value);

  /* Listeners run one at a time, on the publisher's thread, until just before any tool is
   * finalized. One that publishes does not hear itself. */
  int (*listen_to_counters)(kp_counter_listener_v1 listener, void* context);
  int (*listen_to_devices)(kp_device_listener_v1 listener, void* context);

  /* The label of the calling thread's innermost region, or empty; the text lasts as long as the
   * process. A thread that never calls Kokkos gets that of the thread which initialized it. */
  const char* (*current_region)(void);

  /* Opens a frame, such as a call to a library, that the tools show among Kokkos's own. It is ended
   * on the same thread. From within a Kokkos callback, or if no tool would show it, the id is 0. */
  uint64_t (*begin_call)(const char* label, uint64_t bytes);
  void (*end_call)(uint64_t id);

  /* End a name in a version, as in "my-tool/energy/1". A name that is taken is refused. */
  int (*offer_service)(const char* name, kp_service_function_v1 function, void* context);
  /* What the service returns, or -1 if nobody offers it. It runs on the calling thread. */
  int (*call_service)(const char* name, void* request);
};

#ifndef KP_TOOLS_NO_CLIENT

/* Resolves where the tools are linked into the program. Null while no run has begun. */
__attribute__((weak, visibility("default"))) const struct kp_tools_v1* kp_connect_v1(void);

static inline int kp_idle_publish(const char* name, const char* unit, double value) {
  return (void)name, (void)unit, (void)value, -1;
}
static inline int kp_idle_counters(kp_counter_listener_v1 listener, void* context) {
  return (void)listener, (void)context, -1;
}
static inline int kp_idle_devices(kp_device_listener_v1 listener, void* context) {
  return (void)listener, (void)context, -1;
}
static inline const char* kp_idle_region(void) { return ""; }
static inline uint64_t kp_idle_begin(const char* label, uint64_t bytes) {
  return (void)label, (void)bytes, 0;
}
static inline void kp_idle_end(uint64_t id) { (void)id; }
static inline int kp_idle_offer(const char* name, kp_service_function_v1 function, void* context) {
  return (void)name, (void)function, (void)context, -1;
}
static inline int kp_idle_call(const char* name, void* request) {
  return (void)name, (void)request, -1;
}

/* Never null. Call it once and keep the result: a tool in kokkosp_init_library, a program after
 * Kokkos::initialize. */
static inline const struct kp_tools_v1* kp_tools(void) {
  static const struct kp_tools_v1 idle = {sizeof(struct kp_tools_v1),
                                          0,
                                          kp_idle_publish,
                                          kp_idle_counters,
                                          kp_idle_devices,
                                          kp_idle_region,
                                          kp_idle_begin,
                                          kp_idle_end,
                                          kp_idle_offer,
                                          kp_idle_call};
  const struct kp_tools_v1* tools = kp_connect_v1 ? kp_connect_v1() : NULL;
  void* program = tools ? NULL : dlopen(NULL, RTLD_LAZY);
  if (program) {
    const struct kp_tools_v1* (*connect_to_loaded)(void);
    void* symbol = dlsym(program, "kp_connect_v1");
    memcpy(&connect_to_loaded, &symbol, sizeof(symbol)); /* ISO C has no cast for this. */
    if (symbol) tools = connect_to_loaded();
    dlclose(program);
  }
  return tools ? tools : &idle;
}

#endif

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
