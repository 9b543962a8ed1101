// The functions that Kokkos calls. Each goes through entry.hpp to its handler here.
#include "runtime/head/entry.hpp"
#include "runtime/head/head.hpp"

namespace kp {
namespace {

void init(int sequence, std::uint64_t version, std::uint32_t /*count*/, void* /*devices*/) {
  begin_session(sequence, version, std::nullopt);
}

void finalize() {
  write_last_reports(Occasion::finalize);
  g_wanted = 0;
}

void take_arguments(int argc, char** argv) {
  with_session([&](Session& session) { session.take_arguments({argv, argv + argc}); });
  start_now();
}

void help(const char* program) {
  with_session([&](Session& session) { session.print_help(text(program)); });
}

void decline_fences(std::uint32_t /*count*/, ToolSettings* settings) {
  settings->requires_global_fencing = false;
}

void keep_fence(std::uint32_t /*count*/, const ToolProgrammingInterface& actions) {
  with_session([&](Session& session) {
    session.run.fence = actions.fence;
    begin_to_watch_table(session, actions.fence);
  });
}

void metadata(Session& session, Thread& /*thread*/, const char* key, const char* value) {
  session.declare_metadata(text(key), text(value));
}

template <Kind K>
[[gnu::always_inline]] inline void begin_by_id(Session& session, Thread& thread, const char* label,
                                               std::uint32_t device, std::uint64_t* id) {
  const DeviceId decoded = session.frames.decode(device);
  *id = K == Kind::fence ? session.frames.begin_fence(thread, text(label), decoded)
                         : session.frames.begin_kernel(thread, K, text(label), decoded);
}

template <Kind K>
[[gnu::always_inline]] inline void end_by_id(Session& session, Thread& thread, std::uint64_t id) {
  session.frames.end_by_id(thread, K, id);
}

[[gnu::always_inline]] inline void push(Session& session, Thread& thread, const char* label) {
  session.frames.push_region(thread, text(label));
}

template <Kind K>
[[gnu::always_inline]] inline void end_innermost(Session& session, Thread& thread) {
  session.frames.end_innermost(thread, K);
}

void allocate(Session& session, Thread& thread, const SpaceHandle& space, const char* label,
              const void* pointer, std::uint64_t bytes) {
  session.allocations.allocate(thread, space, text(label), pointer, bytes);
}

void deallocate(Session& session, Thread& thread, const SpaceHandle& space, const char* label,
                const void* pointer, std::uint64_t /*bytes*/) {
  session.allocations.deallocate(thread, space, text(label), pointer);
}

void copy(Session& session, Thread& thread, const SpaceHandle& to_space, const char* to_label,
          const void* to, const SpaceHandle& from_space, const char* from_label, const void* from,
          std::uint64_t bytes) {
  session.frames.begin_copy(thread, {to_space, text(to_label), to},
                            {from_space, text(from_label), from}, bytes);
}

void create_section(Session& session, Thread& /*thread*/, const char* label, std::uint32_t* id) {
  *id = session.sections.create(text(label));
}

template <SectionStep S>
void step_section(Session& session, Thread& /*thread*/, std::uint32_t id) {
  session.sections.take_step(id, S);
}

void mark(Session& session, Thread& thread, const char* label) {
  session.frames.instant(thread, Kind::mark, text(label), nullptr, false);
}

template <Kind K>
void dual_view(Session& session, Thread& thread, const char* label, const void* pointer,
               bool device) {
  session.frames.instant(thread, K, text(label), pointer, device);
}

template <Kind K>
using Begin = Event<bit(K), begin_by_id<K>>;
template <Kind K>
using End = Event<bit(K), end_by_id<K>>;

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void kokkosp_init_library(int sequence, std::uint64_t version, std::uint32_t count, void* devices) {
  Step<init>::call<&Callbacks::init_library>(sequence, version, count, devices);
}

void kokkosp_finalize_library() { Step<finalize>::call<&Callbacks::finalize_library>(); }

void kokkosp_parse_args(int argc, char** argv) {
  Step<take_arguments>::call<&Callbacks::parse_args>(argc, argv);
}

void kokkosp_print_help(char* program) { Step<help>::call<&Callbacks::print_help>(program); }

void kokkosp_request_tool_settings(std::uint32_t count, ToolSettings* settings) {
  Step<decline_fences>::call<&Callbacks::request_tool_settings>(count, settings);
}

void kokkosp_provide_tool_programming_interface(std::uint32_t count,
                                                ToolProgrammingInterface actions) {
  Step<keep_fence>::call<&Callbacks::provide_tool_programming_interface>(count, actions);
}

void kokkosp_declare_metadata(const char* key, const char* value) {
  Event<kWhileRunning, metadata>::call<&Callbacks::declare_metadata>(key, value);
}

void kokkosp_begin_parallel_for(const char* label, std::uint32_t device, std::uint64_t* id) {
  Begin<Kind::parallel_for>::call<&Callbacks::begin_parallel_for>(label, device, id);
}

void kokkosp_end_parallel_for(std::uint64_t id) {
  End<Kind::parallel_for>::call<&Callbacks::end_parallel_for>(id);
}

void kokkosp_begin_parallel_reduce(const char* label, std::uint32_t device, std::uint64_t* id) {
  Begin<Kind::parallel_reduce>::call<&Callbacks::begin_parallel_reduce>(label, device, id);
}

void kokkosp_end_parallel_reduce(std::uint64_t id) {
  End<Kind::parallel_reduce>::call<&Callbacks::end_parallel_reduce>(id);
}

void kokkosp_begin_parallel_scan(const char* label, std::uint32_t device, std::uint64_t* id) {
  Begin<Kind::parallel_scan>::call<&Callbacks::begin_parallel_scan>(label, device, id);
}

void kokkosp_end_parallel_scan(std::uint64_t id) {
  End<Kind::parallel_scan>::call<&Callbacks::end_parallel_scan>(id);
}

void kokkosp_begin_single(const char* label, std::uint32_t device, std::uint64_t* id) {
  Begin<Kind::single>::call<&Callbacks::begin_single>(label, device, id);
}

void kokkosp_end_single(std::uint64_t id) { End<Kind::single>::call<&Callbacks::end_single>(id); }

void kokkosp_begin_fence(const char* label, std::uint32_t device, std::uint64_t* id) {
  Begin<Kind::fence>::call<&Callbacks::begin_fence>(label, device, id);
}

void kokkosp_end_fence(std::uint64_t id) { End<Kind::fence>::call<&Callbacks::end_fence>(id); }

void kokkosp_push_profile_region(const char* label) {
  Event<kRegions, push>::call<&Callbacks::push_profile_region>(label);
}

void kokkosp_pop_profile_region() {
  Event<kRegions, end_innermost<Kind::region>>::call<&Callbacks::pop_profile_region>();
}

void kokkosp_allocate_data(SpaceHandle space, const char* label, const void* pointer,
                           std::uint64_t bytes) {
  Event<kMemory, allocate>::call<&Callbacks::allocate_data>(space, label, pointer, bytes);
}

void kokkosp_deallocate_data(SpaceHandle space, const char* label, const void* pointer,
                             std::uint64_t bytes) {
  Event<kMemory, deallocate>::call<&Callbacks::deallocate_data>(space, label, pointer, bytes);
}

void kokkosp_begin_deep_copy(SpaceHandle to_space, const char* to_label, const void* to,
                             SpaceHandle from_space, const char* from_label, const void* from,
                             std::uint64_t bytes) {
  Event<kCopies, copy>::call<&Callbacks::begin_deep_copy>(to_space, to_label, to, from_space,
                                                          from_label, from, bytes);
}

void kokkosp_end_deep_copy() {
  Event<kCopies, end_innermost<Kind::copy>>::call<&Callbacks::end_deep_copy>();
}

void kokkosp_create_profile_section(const char* label, std::uint32_t* id) {
  Event<kSections, create_section>::call<&Callbacks::create_profile_section>(label, id);
}

void kokkosp_start_profile_section(std::uint32_t id) {
  Event<kSections, step_section<SectionStep::start>>::call<&Callbacks::start_profile_section>(id);
}

void kokkosp_stop_profile_section(std::uint32_t id) {
  Event<kSections, step_section<SectionStep::stop>>::call<&Callbacks::stop_profile_section>(id);
}

void kokkosp_destroy_profile_section(std::uint32_t id) {
  Event<kSections, step_section<SectionStep::destroy>>::call<&Callbacks::destroy_profile_section>(
      id);
}

void kokkosp_profile_event(const char* label) {
  Event<kMarks, mark>::call<&Callbacks::profile_event>(label);
}

void kokkosp_dual_view_sync(const char* label, const void* pointer, bool device) {
  Event<kDualViews, dual_view<Kind::dual_view_sync>>::call<&Callbacks::dual_view_sync>(
      label, pointer, device);
}

void kokkosp_dual_view_modify(const char* label, const void* pointer, bool device) {
  Event<kDualViews, dual_view<Kind::dual_view_modify>>::call<&Callbacks::dual_view_modify>(
      label, pointer, device);
}

}  // extern "C"
#pragma GCC visibility pop

Callbacks own_callbacks() {
  Callbacks callbacks;
#define KP_ASSIGN(name, field, parameters, arguments) callbacks.name = kokkosp_##name;
  KP_CALLBACKS(KP_ASSIGN)
#undef KP_ASSIGN
  return callbacks;
}

}  // namespace kp
