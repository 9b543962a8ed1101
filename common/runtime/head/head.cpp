// The `kokkosp_*` exports. No exception leaves them, and `errno` survives them.
#include "runtime/head/head.hpp"

#include <cerrno>

#include "runtime/base/file.hpp"
#include "runtime/head/watcher.hpp"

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

Thread* enter_slowly(KindSet kinds) {
  Thread* thread = nullptr;
  with_session([&](Session& session) {
    if (!session.start()) return;
    g_wanted = session.run.chain.events() | kWhileRunning;
    // The first event may be one that the tools, made just now, do not want.
    if ((g_wanted & kinds) != 0) thread = session.run.threads.enter();
    if (thread != nullptr) t_caller.thread = thread;
  });
  return thread;
}

void start_now() {
  if (Thread* thread = enter_slowly(kWhileRunning)) thread->leave();
}

/// Gives a call that a foreign tool made to its own export back to it.
template <auto Member, class... Args>
bool hand_back(Args... args) {
  const Callbacks* tool = t_caller.foreign_tool;
  if (tool != nullptr && tool->*Member != nullptr) (tool->*Member)(args...);
  return tool != nullptr;
}

[[gnu::noinline]] void warn_of_lost_event() {
  g_session.load()->run.warnings.warn("lost event", "an event was lost ({}).",
                                      describe_exception());
}

[[gnu::noinline]] bool start_meter(const Session& session, Thread& thread) {
  const Metering metering = session.run.chain.metering();
  return thread.cost.start(metering, thread.clock, *thread.position());
}

[[gnu::noinline]] void stop_meter(Thread& thread) {
  // A thread that stepped outside to fence may have found the run over.
  if (thread.is_inside()) guarded([&] { thread.cost.stop(thread.clock, *thread.position()); });
}

/// A callback that is an event: `Handle` runs inside the tools, if any wants one of `Kinds`.
template <KindSet Kinds, auto Handle>
struct Event {
  template <auto Member, class... Args>
  [[gnu::always_inline]] static void call(Args... args) {
    if ((g_wanted.load(std::memory_order_relaxed) & Kinds) != 0) enter<Member>(args...);
  }

 private:
  template <auto Member, class... Args>
  [[gnu::noinline]] static void enter(Args... args) {
    Thread* thread = t_caller.thread;
    if (thread == nullptr || !thread->try_enter()) return enter_with_care<Member>(args...);
    handle(*thread, args...);
  }

  template <auto Member, class... Args>
  [[gnu::noinline, gnu::cold]] static void enter_with_care(Args... args) {
    if (hand_back<Member>(args...)) return;
    if (Thread* thread = enter_slowly(Kinds)) handle(*thread, args...);
  }

  template <class... Args>
  [[gnu::always_inline]] static void handle(Thread& thread, const Args&... args) {
    int& error_number = *thread.error_number;
    const int saved = error_number;
    Session& session = *g_session.load(std::memory_order_relaxed);
    const bool is_metered = thread.cost.is_due() && start_meter(session, thread);
    try {
      Handle(session, thread, args...);
    } catch (...) {
      warn_of_lost_event();
    }
    if (is_metered) stop_meter(thread);
    error_number = saved;
    thread.leave();
  }
};

/// A callback about the life cycle, which runs outside the tools.
template <auto Handle>
struct Step {
  template <auto Member, class... Args>
  static void call(Args... args) {
    if (!hand_back<Member>(args...)) Handle(args...);
  }
};

const char* text(const char* label) { return label != nullptr ? label : ""; }

void before_fork() {
  // A child that exits would print again what the tools left in stdout's buffer.
  guarded([] { std::fflush(stdout); });
  with_session([](Session& session) { session.note_fork(); });
}

void silence_forked_child() {
  g_wanted = 0;
  g_session = nullptr;
  stop_holding_signals();
}

// A signal that came first, or comes meanwhile, must still decide how the program ends.
void write_last_reports(Occasion occasion) {
  with_session([&](Session& session) {
    wait_for_held_signal();
    session.report(occasion);
    wait_for_held_signal();
  });
}

// Runs after the program's own exit handlers and destructors, which may still finalize Kokkos.
[[gnu::destructor]] void report_at_exit() { write_last_reports(Occasion::exit); }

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
  with_session([&](Session& session) { session.run.fence = actions.fence; });
}

void metadata(Session& session, Thread& /*thread*/, const char* key, const char* value) {
  session.declare_metadata(text(key), text(value));
}

template <Kind K>
[[gnu::always_inline]] inline void begin_by_id(Session& session, Thread& thread, const char* label,
                                               std::uint32_t device, std::uint64_t* id) {
  *id = K == Kind::fence ? session.frames.begin_fence(thread, text(label), {device})
                         : session.frames.begin_kernel(thread, K, text(label), {device});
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

/// What each callback does, under its name.
namespace on {

// NOLINTBEGIN(readability-identifier-naming)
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
using push_profile_region = Event<kRegions, push>;
using pop_profile_region = Event<kRegions, end_innermost<Kind::region>>;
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
// NOLINTEND(readability-identifier-naming)

}  // namespace on
}  // namespace

void begin_session(int sequence, std::uint64_t version, std::optional<Selection> selection) {
  guarded([&] {
    if (const Session* earlier = g_session; earlier != nullptr && earlier->is_running()) return;
    static const int registered = pthread_atfork(before_fork, nullptr, silence_forked_child);
    static_cast<void>(registered);
    g_session = new Session(sequence, version, std::move(selection));
    g_wanted = kEverything | kWhileRunning;
  });
  // A tool that opens us sends no arguments, and its own parent must see what we load.
  if (sequence > 0) start_now();
}

}  // namespace kp

// NOLINTBEGIN(bugprone-macro-parentheses): these are names and lists, not expressions.
#define KP_EXPORT(name, field, parameters, arguments)                        \
  extern "C" [[gnu::visibility("default")]] void kokkosp_##name parameters { \
    kp::on::name::call<&kp::Callbacks::name> arguments;                      \
  }
// NOLINTEND(bugprone-macro-parentheses)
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
