// The entry points that other parts of this library reach without the dynamic loader.
#pragma once

#include "runtime/head/session.hpp"

namespace kp {

/// What `kokkosp_init_library` does, for the given tools or else the user's list.
void begin_session(int sequence, std::uint64_t version, std::optional<Selection> selection);

/// Makes the tools, if that is still to do.
void start_now();

void write_last_reports(Occasion occasion);

/// This library's own `kokkosp_*` functions.
Callbacks own_callbacks();

}  // namespace kp

extern "C" {
/// Calls a named service. Returns its result, or -1 if no running tool offers it.
[[gnu::visibility("default")]] int kp_service_v1(const char* name, void* request);
/// See kp_tools.h.
[[gnu::visibility("default")]] const kp_tools_v1* kp_connect_v1();
}
