// The session's beginning and end, as the process sees them.
#include <link.h>

#include <cstdlib>

#include "runtime/head/entry.hpp"
#include "runtime/head/watcher.hpp"

namespace kp {
namespace {

/// A statically linked program opens us with a second C library, whose loader never starts. Threads
/// and thread-local storage do not work there.
bool is_opened_by_static_program() { return _r_debug.r_map == nullptr; }

void before_fork() {
  // A child that exits would print again what the tools left in stdout's buffer.
  guarded([] { std::fflush(stdout); });
  with_session([](Session& session) { session.note_fork(); });
}

void silence_forked_child() {
  g_wanted = 0;
  g_session = nullptr;
  stop_watching();
}

int g_exit_status = 0;

// Runs after the program's own exit handlers and destructors, which may still finalize Kokkos.
[[gnu::destructor]] void report_at_exit() { write_last_reports(Occasion::exit); }

}  // namespace

Thread* enter_slowly(KindSet kinds) {
  Thread* thread = nullptr;
  with_session([&](Session& session) {
    if (!session.start()) return;
    g_wanted = session.wanted_events() | kWhileRunning;
    if (session.frames.is_sampling()) g_first_thread = session.first_thread();
    // The first event may be one that the tools, made just now, do not want.
    if ((g_wanted & kinds) != 0) thread = session.run.threads.enter();
  });
  return thread;
}

void start_now() {
  if (Thread* thread = enter_slowly(kWhileRunning)) thread->leave();
}

void warn_of_lost_event() {
  g_session.load()->run.warnings.warn("lost event", "an event was lost ({}).",
                                      describe_exception());
}

bool start_meter(Thread& thread) {
  if (thread.cost.ends_round()) guarded(glance_at_table);
  const Metering metering = g_session.load()->run.chain.metering();
  return thread.cost.start(metering, thread.clock, *thread.position());
}

void stop_meter(Thread& thread) {
  // A thread that stepped outside to fence may have found the run over.
  if (!thread.is_inside()) return;
  const Nanoseconds boundary = thread.clock.latest();
  const Nanoseconds stopped = thread.clock.read();
  guarded([&] { thread.cost.stop(boundary, stopped, *thread.position()); });
}

void write_last_reports(Occasion occasion) {
  with_session([&](Session& session) {
    end_in_order(session.run, occasion, g_exit_status, [&](Occasion it) { session.report(it); });
  });
}

void begin_session(int sequence, std::uint64_t version, std::optional<Selection> selection) {
  guarded([&] {
    if (const Session* earlier = g_session; earlier != nullptr && earlier->is_running()) return;
    if (!selection && is_opened_by_static_program()) {
      write_to(
          stderr,
          "KokkosP: warning: the program is linked with -static, where a loaded tool cannot "
          "run safely, so none runs. Link it dynamically, or link libkokkostools.a into it.\n");
      return;
    }
    static const int registered =
        pthread_atfork(before_fork, nullptr, silence_forked_child) +
        on_exit([](int status, void*) { g_exit_status = status; }, nullptr);
    static_cast<void>(registered);
    g_first_thread = nullptr;
    g_session = new Session(sequence, version, std::move(selection));
    g_wanted = kEverything | kWhileRunning;
  });
  // A tool that opens us sends no arguments, and its own parent must see what we load.
  if (sequence > 0) start_now();
}

}  // namespace kp

const kp::Library* kp_library_v1() {
  static const kp::Library library{kp::build_id(), kp::kToolsOfThisLibrary,
                                   kp::kThisLibraryIsSingle};
  return &library;
}
