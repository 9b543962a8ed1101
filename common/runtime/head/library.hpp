// What one of our libraries holds, and how another finds out.
#pragma once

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
  const ToolDefinition* find(std::string_view name) const;
};

/// A digest of the runtime's sources and the compiler.
extern const char* const kSourceDigest;
/// That, and the layouts that the compiler chose: libraries that share it share C++ objects.
const char* build_id();

/// Whether `name` is the tool's or its library's, however spelt: `Space_Time_Stack` or
/// `libkp_space_time_stack.so`.
bool answers_to(const ToolDefinition& tool, std::string_view name);

// Written for each library by kp_add_tool().
extern const DefineTool* const kToolsOfThisLibrary;
extern const bool kThisLibraryIsSingle;

/// Null if the library opened as `handle` is not one of ours.
const Library* library_in(void* handle);

}  // namespace kp

extern "C" {
[[gnu::visibility("default")]] const kp::Library* kp_library_v1();
}
