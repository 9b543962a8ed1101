// The functions that Kokkos calls. Each goes through entry.hpp to its handler here.
#include "runtime/head/entry.hpp"
#include "runtime/head/quick_events.hpp"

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
  *id = K == Kind::fence
            ? session.frames.begin_fence(thread, text(label), decoded, thread.event_base)
            : session.frames.begin_kernel(thread, K, text(label), decoded, thread.event_base);
}

// Kokkos 3.6.00's narrow ids match no path but Serial's, which they are.
template <Kind K>
[[gnu::always_inline]] inline bool begin_quickly(Thread& thread, const char* label,
                                                 std::uint32_t device, std::uint64_t* id) {
  if ((K == Kind::fence && thread.fencing) ||
      !quick::begin(thread, thread.event_base, K, text(label), {device}))
    return false;
  *id = thread.latest_id;
  return true;
}

template <Kind K>
[[gnu::always_inline]] inline bool end_quickly(Thread& thread, std::uint64_t id) {
  return quick::end_by_id(thread, K, id);
}

[[gnu::always_inline]] inline bool push_quickly(Thread& thread, const char* label) {
  return quick::begin(thread, thread.event_base, Kind::region, text(label), {});
}

template <Kind K>
[[gnu::always_inline]] inline void end_by_id(Session& session, Thread& thread, std::uint64_t id) {
  session.frames.end_by_id(thread, K, id);
}

[[gnu::always_inline]] inline void push(Session& session, Thread& thread, const char* label) {
  session.frames.push_region(thread, text(label), thread.event_base);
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
                            {from_space, text(from_label), from}, bytes, thread.event_base);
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
using Begin = Event<bit(K), begin_by_id<K>, begin_quickly<K>>;
template <Kind K>
using End = Event<bit(K), end_by_id<K>, end_quickly<K>>;

/// The way of each callback, by its name.
namespace way {
using init_library = Step<init>;
using finalize_library = Step<finalize>;
using parse_args = Step<take_arguments>;
using print_help = Step<help>;
using request_tool_settings = Step<decline_fences>;
using provide_tool_programming_interface = Step<keep_fence>;
using declare_metadata = Event<kWhileRunning, metadata>;
using begin_parallel_for = Begin<Kind::parallel_for>;
using end_parallel_for = End<Kind::parallel_for>;
using begin_parallel_reduce = Begin<Kind::parallel_reduce>;
using end_parallel_reduce = End<Kind::parallel_reduce>;
using begin_parallel_scan = Begin<Kind::parallel_scan>;
using end_parallel_scan = End<Kind::parallel_scan>;
using begin_single = Begin<Kind::single>;
using end_single = End<Kind::single>;
using begin_fence = Begin<Kind::fence>;
using end_fence = End<Kind::fence>;
using push_profile_region = Event<kRegions, push, push_quickly>;
using pop_profile_region = Event<kRegions, end_innermost<Kind::region>, quick::pop_region>;
using allocate_data = Event<kMemory, allocate>;
using deallocate_data = Event<kMemory, deallocate>;
using begin_deep_copy = Event<kCopies, copy>;
using end_deep_copy = Event<kCopies, end_innermost<Kind::copy>>;
using create_profile_section = Event<kSections, create_section>;
using start_profile_section = Event<kSections, step_section<SectionStep::start>>;
using stop_profile_section = Event<kSections, step_section<SectionStep::stop>>;
using destroy_profile_section = Event<kSections, step_section<SectionStep::destroy>>;
using profile_event = Event<kMarks, mark>;
using dual_view_sync = Event<kDualViews, dual_view<Kind::dual_view_sync>>;
using dual_view_modify = Event<kDualViews, dual_view<Kind::dual_view_modify>>;
}  // namespace way

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): these are lists of parameters and arguments.
#define KP_EXPORT(name, field, parameters, arguments)                                  \
  extern "C" [[gnu::visibility("default"), gnu::hot]] void kokkosp_##name parameters { \
    way::name::call<&Callbacks::name> arguments;                                       \
  }
KP_CALLBACKS(KP_EXPORT)
#undef KP_EXPORT
// NOLINTEND(bugprone-macro-parentheses)

Callbacks own_callbacks() {
  Callbacks callbacks;
#define KP_ASSIGN(name, field, parameters, arguments) callbacks.name = kokkosp_##name;
  KP_CALLBACKS(KP_ASSIGN)
#undef KP_ASSIGN
  return callbacks;
}

}  // namespace kp
