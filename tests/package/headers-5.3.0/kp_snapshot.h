/* The C data that crosses the boundary between a program and space-time-stack. Version 1 never
 * changes; a later layout gets a new service name. C++ programs use kp_space_time_stack.hpp. */
#ifndef KP_SNAPSHOT_H
#define KP_SNAPSHOT_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming) */
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KP_SNAPSHOT_SERVICE_V1 "space-time-stack/snapshot/1"

/* Node 0 is the root, and a parent comes before its children. */
struct kp_node_v1 {
  const char* name;
  const char* kind; /* "for", "reduce", "scan", "single", "region", "copy" or "root" */
  uint64_t parent;
  uint64_t calls;
  double seconds;
  uint64_t estimated;
  /* Null, and 0, except for copies. */
  const char* to_label;
  const char* to_space;
  const char* from_label;
  const char* from_space;
  uint64_t is_fill;
  uint64_t is_onto_itself;
  uint64_t bytes;
};

struct kp_allocation_v1 {
  const char* label;
  const void* pointer;
  uint64_t bytes;
  uint64_t node;
};

struct kp_space_v1 {
  const char* name;
  const struct kp_allocation_v1* live;
  uint64_t live_count;
  const struct kp_allocation_v1* at_peak;
  uint64_t at_peak_count;
};

struct kp_snapshot_v1 {
  const struct kp_node_v1* nodes;
  uint64_t node_count;
  uint64_t current_node; /* The calling thread's innermost frame. */
  const struct kp_space_v1* spaces;
  uint64_t space_count;
};

/* The snapshot is valid only during the call of `receive`. */
struct kp_snapshot_request_v1 {
  void (*receive)(void* context, const struct kp_snapshot_v1* snapshot);
  void* context;
};

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
