// What one of our libraries holds, and how another finds out.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kp {

struct ToolDefinition;
using DefineTool = const ToolDefinition& (*)();

/// Only `build_id` may be read from a library of another build.
struct Library {
  const char* build_id;
  const DefineTool* tools;  ///< Ends with a null.
  bool is_single;           ///< Runs the tools that KOKKOS_TOOLS_SELECT names, not all it has.

  bool is_from_this_build() const;
  std::vector<const ToolDefinition*> definitions() const;
  /// By its name, or that of its library: `space-time-stack` or `kp_space_time_stack.so`.
  const ToolDefinition* find(std::string_view name) const;
};

/// A digest of the runtime's sources and the compiler: libraries that share it share C++ objects.
extern const char* const kBuildId;

/// `space-time-stack` for `libkp_space_time_stack.so`, `Space_Time_Stack` and the like.
std::string plain_tool_name(std::string_view name);

// Written for each library by kp_add_tool().
extern const DefineTool* const kToolsOfThisLibrary;
extern const bool kThisLibraryIsSingle;

/// Null if the library opened as `handle` is not one of ours.
const Library* library_in(void* handle);

}  // namespace kp

extern "C" {
[[gnu::visibility("default")]] const kp::Library* kp_library_v1();
}
