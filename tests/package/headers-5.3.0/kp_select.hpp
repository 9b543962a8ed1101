#pragma once

#include <cstdint>

namespace kp {
struct Callbacks;
}

/// Fills `callbacks` so that they run the named tools. Returns null, or else a name that is no
/// tool; that text lasts until the next call on this thread.
extern "C" [[gnu::visibility("default")]] const char* kp_select_v1(const char* names,
                                                                   const char* options,
                                                                   std::uint64_t interface_version,
                                                                   kp::Callbacks* callbacks);
