// The `kokkosp_*` exports. No exception leaves them, and `errno` survives them.
#include "runtime/head.hpp"

#include <cerrno>

#include "runtime/file.hpp"

namespace kp {
namespace {

std::atomic<Session*> g_session{nullptr};
/// Lets an event that no tool wants return at once.
std::atomic<KindSet> g_wanted{0};
/// For metadata, which has no kind of its own.
constexpr KindSet kWhileRunning = bit(Kind::root);

template <class Action>
void guarded(Action action) {
  const int saved = errno;
  try {
    action();
  } catch (...) {
    write_to(stderr, "KokkosP: warning: the tools failed (" + describe_exception() +
                         "); their results may be incomplete.\n");
  }
  errno = saved;
}

template <class Action>
void with_session(Action action) {
  if (Session* session = g_session) guarded([&] { action(*session); });
}

[[gnu::noinline]] Thread* enter_slowly() {
  Thread* thread = nullptr;
  with_session([&](Session& session) {
    if (!session.start()) return;
    g_wanted = session.run.chain.events() | kWhileRunning;
    thread = session.run.threads.enter();
    if (thread != nullptr) t_caller.thread = thread;
  });
  return thread;
}

[[gnu::noinline]] void warn_of_lost_event(Session& session) {
  session.run.warnings.warn("lost event", "an event was lost ({}).", describe_exception());
}

template <class Handle>
[[gnu::always_inline]] inline void deliver(KindSet kinds, Handle handle) {
  if ((g_wanted.load(std::memory_order_relaxed) & kinds) == 0) return;
  Thread* thread = t_caller.thread;
  if (thread != nullptr && thread->fencing) return;
  if (thread == nullptr || !thread->try_enter()) {
    thread = enter_slowly();
    if (thread == nullptr) return;
    // The first event may be one that the tools, made just now, do not want.
    if ((g_wanted & kinds) == 0) return thread->leave();
  }
  Session& session = *g_session.load(std::memory_order_relaxed);
  const int saved = *thread->error_number;
  try {
    handle(session, *thread);
  } catch (...) {
    warn_of_lost_event(session);
  }
  *thread->error_number = saved;
  thread->leave();
}

const char* text(const char* label) { return label != nullptr ? label : ""; }

template <Kind K>
[[gnu::always_inline]] inline void begin_kernel(const char* label, std::uint32_t device,
                                                std::uint64_t* id) {
  *id = 0;
  deliver(bit(K), [&](Session& session, Thread& thread) {
    *id = session.frames.begin_kernel(thread, K, text(label), {device});
  });
}

template <Kind K>
[[gnu::always_inline]] inline void end_by_id(std::uint64_t id) {
  deliver(bit(K), [&](Session& session, Thread& thread) { session.frames.end_by_id(thread, id); });
}

template <Kind K>
[[gnu::always_inline]] inline void end_innermost() {
  deliver(bit(K),
          [](Session& session, Thread& thread) { session.frames.end_innermost(thread, K); });
}

template <SectionStep Step>
void step_section(std::uint32_t id) {
  deliver(kSections, [&](Session& session, Thread&) { session.sections.take_step(id, Step); });
}

template <Kind K>
void instant(const char* label, const void* pointer, bool on_device) {
  deliver(bit(K), [&](Session& session, Thread& thread) {
    session.frames.instant(thread, K, text(label), pointer, on_device);
  });
}

void silence_forked_child() {
  g_wanted = 0;
  g_session = nullptr;
}

// Runs after the program's own exit handlers and destructors, which may still finalize Kokkos.
[[gnu::destructor]] void report_at_exit() {
  with_session([](Session& session) { session.report(Occasion::exit); });
}

/// A handler for each callback, under its name.
namespace on {

void init_library(int sequence, std::uint64_t version, std::uint32_t /*count*/, void* /*devices*/) {
  begin_session(sequence, version, std::nullopt);
}

void finalize_library() {
  with_session([](Session& session) { session.report(Occasion::finalize); });
  g_wanted = 0;
}

void parse_args(int argc, char** argv) {
  with_session([&](Session& session) { session.take_arguments({argv, argv + argc}); });
  deliver(kWhileRunning, [](Session&, Thread&) {});
}

void print_help(const char* program) {
  with_session([&](Session& session) { session.print_help(text(program)); });
}

void request_tool_settings(std::uint32_t /*count*/, ToolSettings* settings) {
  settings->requires_global_fencing = false;
}

void provide_tool_programming_interface(std::uint32_t /*count*/,
                                        const ToolProgrammingInterface& actions) {
  with_session([&](Session& session) { session.run.fence = actions.fence; });
}

void declare_metadata(const char* key, const char* value) {
  deliver(kWhileRunning,
          [&](Session& session, Thread&) { session.declare_metadata(text(key), text(value)); });
}

constexpr auto begin_parallel_for = begin_kernel<Kind::parallel_for>;
constexpr auto begin_parallel_reduce = begin_kernel<Kind::parallel_reduce>;
constexpr auto begin_parallel_scan = begin_kernel<Kind::parallel_scan>;
constexpr auto begin_single = begin_kernel<Kind::single>;
constexpr auto end_parallel_for = end_by_id<Kind::parallel_for>;
constexpr auto end_parallel_reduce = end_by_id<Kind::parallel_reduce>;
constexpr auto end_parallel_scan = end_by_id<Kind::parallel_scan>;
constexpr auto end_single = end_by_id<Kind::single>;
constexpr auto end_fence = end_by_id<Kind::fence>;
constexpr auto pop_profile_region = end_innermost<Kind::region>;
constexpr auto end_deep_copy = end_innermost<Kind::copy>;
constexpr auto start_profile_section = step_section<SectionStep::start>;
constexpr auto stop_profile_section = step_section<SectionStep::stop>;
constexpr auto destroy_profile_section = step_section<SectionStep::destroy>;
constexpr auto dual_view_sync = instant<Kind::dual_view_sync>;
constexpr auto dual_view_modify = instant<Kind::dual_view_modify>;

void profile_event(const char* label) { instant<Kind::mark>(label, nullptr, false); }

void begin_fence(const char* label, std::uint32_t device, std::uint64_t* id) {
  *id = 0;
  deliver(kFences, [&](Session& session, Thread& thread) {
    *id = session.frames.begin_fence(thread, text(label), {device});
  });
}

void push_profile_region(const char* label) {
  deliver(kRegions, [&](Session& session, Thread& thread) {
    session.frames.push_region(thread, text(label));
  });
}

void allocate_data(const SpaceHandle& space, const char* label, const void* pointer,
                   std::uint64_t bytes) {
  deliver(kMemory, [&](Session& session, Thread& thread) {
    session.allocations.allocate(thread, space, text(label), pointer, bytes);
  });
}

void deallocate_data(const SpaceHandle& space, const char* label, const void* pointer,
                     std::uint64_t /*bytes*/) {
  deliver(kMemory, [&](Session& session, Thread& thread) {
    session.allocations.deallocate(thread, space, text(label), pointer);
  });
}

void begin_deep_copy(const SpaceHandle& to_space, const char* to_label, const void* to,
                     const SpaceHandle& from_space, const char* from_label, const void* from,
                     std::uint64_t bytes) {
  deliver(kCopies, [&](Session& session, Thread& thread) {
    session.frames.begin_copy(thread, {to_space, text(to_label), to},
                              {from_space, text(from_label), from}, bytes);
  });
}

void create_profile_section(const char* label, std::uint32_t* id) {
  *id = 0;
  deliver(kSections,
          [&](Session& session, Thread&) { *id = session.sections.create(text(label)); });
}

}  // namespace on
}  // namespace

void begin_session(int sequence, std::uint64_t version, std::optional<Selection> selection) {
  guarded([&] {
    if (const Session* earlier = g_session; earlier != nullptr && earlier->is_running()) return;
    // A child that exits would print again what the tools left in stdout's buffer.
    static const int registered =
        pthread_atfork([] { guarded([] { std::fflush(stdout); }); }, nullptr, silence_forked_child);
    static_cast<void>(registered);
    g_session = new Session(sequence, version, std::move(selection));
    g_wanted = kEverything | kWhileRunning;
  });
  // A tool that opens us sends no arguments, and its own parent must see what we load.
  if (sequence > 0) deliver(kWhileRunning, [](Session&, Thread&) {});
}

}  // namespace kp

#define KP_EXPORT(name, field, parameters, arguments)                        \
  extern "C" [[gnu::visibility("default")]] void kokkosp_##name parameters { \
    const kp::Callbacks* reentering = kp::t_caller.foreign_tool;             \
    if (reentering == nullptr) return kp::on::name arguments;                \
    if (reentering->name != nullptr) reentering->name arguments;             \
  }
KP_CALLBACKS(KP_EXPORT)

kp::Callbacks kp::own_callbacks() {
  Callbacks callbacks;
#define KP_ASSIGN(name, field, parameters, arguments) callbacks.name = kokkosp_##name;
  KP_CALLBACKS(KP_ASSIGN)
  return callbacks;
}

const kp::Library* kp_library_v1() {
  static const kp::Library library{kp::kBuildId, kp::kToolsOfThisLibrary, kp::kThisLibraryIsSingle};
  return &library;
}

int kp_service_v1(const char* name, void* request) {
  int result = -1;
  kp::with_session([&](kp::Session& session) {
    if (!session.start()) return;
    const auto service = session.run.services.find(name);
    if (service != session.run.services.end()) result = service->second(request);
  });
  return result;
}
