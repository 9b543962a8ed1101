// A tool as others write them: default visibility, its own ids, and calls to its own exports.
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string_view>

#include "runtime/kokkos/kp_callbacks.hpp"

namespace {

std::uint64_t g_next_id = FIRST_ID;

}  // namespace

#define SAY(...) (std::printf(NAME ": " __VA_ARGS__), std::puts(""))

extern "C" {

void kokkosp_init_library(int sequence, std::uint64_t version, std::uint32_t, void*) {
  SAY("init %d %" PRIu64, sequence, version);
}
void kokkosp_finalize_library() { SAY("finalize"); }
void kokkosp_print_help(char*) { SAY("help"); }
void kokkosp_parse_args(int argc, char** argv) {
  if (argc > 1) SAY("last argument %s", argv[argc - 1]);
}
void kokkosp_request_tool_settings(std::uint32_t, kp::ToolSettings* settings) {
  if (std::getenv("THIRD_PARTY_DECLINES_FENCES") != nullptr)
    settings->requires_global_fencing = false;
}
void kokkosp_begin_parallel_for(const char* label, std::uint32_t, std::uint64_t* id) {
  if (std::string_view(label) == "throw") throw std::runtime_error("thrown on purpose");
  *id = g_next_id++;
  SAY("begin %s", label);
}
void kokkosp_end_parallel_for(std::uint64_t id) { SAY("end %" PRIu64, id); }
void kokkosp_begin_parallel_reduce(const char* label, std::uint32_t device, std::uint64_t* id) {
  kokkosp_begin_parallel_for(label, device, id);
}
void kokkosp_end_parallel_reduce(std::uint64_t id) { kokkosp_end_parallel_for(id); }
void kokkosp_push_profile_region(const char* label) { SAY("push %s", label); }
void kokkosp_pop_profile_region() { SAY("pop"); }
void kokkosp_allocate_data(kp::SpaceHandle space, const char* label, const void*,
                           std::uint64_t size) {
  SAY("allocate %s %s %" PRIu64, space.name.data(), label, size);
}
void kokkosp_begin_deep_copy(kp::SpaceHandle to_space, const char* to, const void*,
                             kp::SpaceHandle from_space, const char* from, const void*,
                             std::uint64_t size) {
  SAY("copy %s %s %s %s %" PRIu64, to_space.name.data(), to, from_space.name.data(), from, size);
}
void kokkosp_create_profile_section(const char*, std::uint32_t* id) { *id = FIRST_ID; }
void kokkosp_start_profile_section(std::uint32_t id) { SAY("start %u", id); }
void kokkosp_profile_event(const char* label) { SAY("mark %s", label); }
}
