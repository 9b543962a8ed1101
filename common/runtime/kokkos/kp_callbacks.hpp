// The Kokkos profiling interface, restated so that the tools build without Kokkos.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

namespace kp {

struct SpaceHandle {
  std::array<char, 64> name;  // Kokkos never writes the last byte.
};

struct ToolSettings {
  bool requires_global_fencing;
  std::array<bool, 255> padding;
};

using FenceFunction = void (*)(std::uint32_t);

struct ToolProgrammingInterface {
  FenceFunction fence;
  std::array<void (*)(), 31> padding;
};

static_assert(sizeof(SpaceHandle) == 64 && sizeof(ToolSettings) == 256);
static_assert(sizeof(ToolProgrammingInterface) == 32 * sizeof(void*));

using BeginCallback = void (*)(const char*, std::uint32_t, std::uint64_t*);
using EndCallback = void (*)(std::uint64_t);

}  // namespace kp

// X(name after `kokkosp_`, field of Kokkos's EventSet, parameters, arguments).
// The tuning callbacks are kept apart: exporting one makes Kokkos believe in a tuner.
// clang-format off
#define KP_CALLBACK_PAIR(X, what) \
  X(begin_##what, begin_##what, (const char* label, std::uint32_t device, std::uint64_t* id), (label, device, id)) \
  X(end_##what, end_##what, (std::uint64_t id), (id))

#define KP_CALLBACKS(X) \
  X(init_library, init, (int sequence, std::uint64_t version, std::uint32_t count, void* devices), (sequence, version, count, devices)) \
  X(finalize_library, finalize, (), ()) \
  X(parse_args, parse_args, (int argc, char** argv), (argc, argv)) \
  X(print_help, print_help, (char* program), (program)) \
  X(request_tool_settings, request_tool_settings, (std::uint32_t count, kp::ToolSettings* settings), (count, settings)) \
  X(provide_tool_programming_interface, provide_tool_programming_interface, (std::uint32_t count, kp::ToolProgrammingInterface actions), (count, actions)) \
  X(declare_metadata, declare_metadata, (const char* key, const char* value), (key, value)) \
  KP_CALLBACK_PAIR(X, parallel_for) \
  KP_CALLBACK_PAIR(X, parallel_reduce) \
  KP_CALLBACK_PAIR(X, parallel_scan) \
  KP_CALLBACK_PAIR(X, single) \
  KP_CALLBACK_PAIR(X, fence) \
  X(push_profile_region, push_region, (const char* label), (label)) \
  X(pop_profile_region, pop_region, (), ()) \
  X(allocate_data, allocate_data, (kp::SpaceHandle space, const char* label, const void* pointer, std::uint64_t bytes), (space, label, pointer, bytes)) \
  X(deallocate_data, deallocate_data, (kp::SpaceHandle space, const char* label, const void* pointer, std::uint64_t bytes), (space, label, pointer, bytes)) \
  X(begin_deep_copy, begin_deep_copy, (kp::SpaceHandle to_space, const char* to_label, const void* to, kp::SpaceHandle from_space, const char* from_label, const void* from, std::uint64_t bytes), (to_space, to_label, to, from_space, from_label, from, bytes)) \
  X(end_deep_copy, end_deep_copy, (), ()) \
  X(create_profile_section, create_profile_section, (const char* label, std::uint32_t* id), (label, id)) \
  X(start_profile_section, start_profile_section, (std::uint32_t id), (id)) \
  X(stop_profile_section, stop_profile_section, (std::uint32_t id), (id)) \
  X(destroy_profile_section, destroy_profile_section, (std::uint32_t id), (id)) \
  X(profile_event, profile_event, (const char* label), (label)) \
  X(dual_view_sync, sync_dual_view, (const char* label, const void* pointer, bool device), (label, pointer, device)) \
  X(dual_view_modify, modify_dual_view, (const char* label, const void* pointer, bool device), (label, pointer, device))
// clang-format on

namespace kp {

/// One library's callbacks; those it lacks are null.
struct Callbacks {
// NOLINTNEXTLINE(bugprone-macro-parentheses): these are a declarator and a parameter list.
#define KP_MEMBER(name, field, parameters, arguments) std::add_pointer_t<void parameters> name{};
  KP_CALLBACKS(KP_MEMBER)
#undef KP_MEMBER

  /// Fills every member from `find("kokkosp_...")`.
  template <class Find>
  static Callbacks found_by(Find find) {
    Callbacks found;
#define KP_FIND(name, field, parameters, arguments) \
  found.name = reinterpret_cast<decltype(found.name)>(find("kokkosp_" #name));
    KP_CALLBACKS(KP_FIND)
#undef KP_FIND
    return found;
  }
};

}  // namespace kp
