#include "runtime/head/watcher.hpp"

#include <poll.h>
#include <ucontext.h>
#include <unistd.h>

#include <cerrno>
#include <csetjmp>

#include "runtime/base/process_hooks.hpp"
#include "runtime/head/crash_report.hpp"
#include "runtime/head/reporter.hpp"
#include "runtime/head/signal_actions.hpp"
#include "runtime/io/background_thread.hpp"

namespace kp {
namespace {

constexpr Nanoseconds kMillisecond = 1'000'000;
constexpr Nanoseconds kMoment = kMillisecond / 10;
/// As soon as one rank dies, a launcher kills the others; Open MPI waits a second at most.
/// A rank's own `kp run` does this waiting in its place, and meanwhile makes the summary.
constexpr Nanoseconds kTimeForOtherRanks = 700 * kMillisecond;
/// A program that handles a stop signal may need all of that second, to write its restart files.
constexpr Nanoseconds kHeadStart = 1500 * kMillisecond;

/// A signal that waits for the reports before the program's handler gets it.
struct Held {
  std::atomic<Nanoseconds> deadline{0};
  siginfo_t info;
};

/// From a fatal signal until it takes effect, the program's threads stand still.
struct Halt {
  std::atomic<int> signal{0};
  Nanoseconds began = 0;
  std::atomic<bool> has_executor{false};
};

// Handlers have no context but globals. Only the head's copy of these is ever used.
std::atomic<RunState*> g_run{nullptr};
Nanoseconds g_patience = 0;
Reporter g_reporter;
SignalTaker* g_taker = nullptr;
Halt g_halt;
std::array<Held, NSIG> g_held;
std::atomic<pid_t> g_turn{0};  ///< The one thread that may write the fate.
std::atomic<pid_t> g_attempting{0};
sigjmp_buf g_retreat;
std::atomic<pid_t> g_writer_of_last_reports{0};
std::atomic<int> g_handled_signal{0};
std::atomic<std::uintptr_t> g_handled_at{0};
Nanoseconds g_settled_until = 0;

RunState* watched_run() {
  RunState* run = g_run;
  return run != nullptr && run->process.id == getpid() ? run : nullptr;  // Not so after `vfork`.
}

void sleep_until(Nanoseconds time) {
  while (real_time() < time) poll(nullptr, 0, 2);
}

/// Whatever follows an abrupt ending at once, such as MPI_Abort's `_exit`, is only its effect.
bool is_settled() { return real_time() < g_settled_until; }

/// One thread ends the process at a time. No signal but a fault interrupts it.
class Turn {
 public:
  Turn() {
    const Nanoseconds deadline = real_time() + 2 * g_patience;
    for (pid_t holder = 0; !g_turn.compare_exchange_strong(holder, this_thread()); holder = 0) {
      if (holder == this_thread() || g_halt.signal != 0 || real_time() > deadline) return;
      poll(nullptr, 0, 1);
    }
    is_taken_ = g_halt.signal == 0;
    if (!is_taken_) g_turn = 0;
  }
  ~Turn() {
    if (is_taken_) g_turn = 0;
  }

  explicit operator bool() const { return is_taken_; }

 private:
  SignalsBlocked blocked_;
  bool is_taken_ = false;
};

/// In a turn: runs a step that reads what a crash may have spoilt, and drops it if it faults.
template <class Step>
void attempt(Step step) {
  if (sigsetjmp(g_retreat, 1) == 0) {
    g_attempting = this_thread();
    mask_faults(SIG_UNBLOCK);
    step();
    mask_faults(SIG_BLOCK);
  }
  g_attempting = 0;
}

Fate& start_fate(RunState& run, Cause cause, int signal, int status) {
  Fate& fate = run.facts.fate = {cause, signal, status};
  fate.time = now();
  note_place(fate, run.threads);
  return fate;
}

void note_signal(RunState& run, int signal) {
  run.facts.signal = signal;
  attempt([&] { run.journal.note(JournalEntry::Event::signalled, signal); });
}

void note_abrupt_fate(RunState& run, Cause cause, SignalAt own, int status) {
  Fate& fate = start_fate(run, cause, own.signal, status);
  fate.is_abrupt = true;
  fate.is_sealed = is_by_mpi(cause);
  if (own.signal == SIGABRT || is_by_mpi(cause)) attempt([&] { note_exception(fate); });
  if (fate.exception && own.signal == SIGABRT) fate.cause = Cause::exception;
  attempt([&] { note_stack(fate, own, {g_handled_signal, g_handled_at}); });
  if (fate.signal != 0) note_signal(run, fate.signal);
}

void note_abrupt_fate(RunState& run, Cause cause, const Interruption& it) {
  mcontext_t& registers = static_cast<ucontext_t*>(it.context)->uc_mcontext;
  const mcontext_t as_they_were = registers;
  SignalAt own{it.signal, it.instruction};
  attempt([&] { own.instruction = it.step_back_from_wild_call(); });
  note_abrupt_fate(run, cause, own, 0);
  registers = as_they_were;
}

void salvage(const RunState& run) {
  for (const Listener& listener : run.chain.everyone()) attempt([&] { listener.tool->salvage(); });
}

/// The caller will never finish its event, so a pause must not wait for that.
void abandon_event(const RunState& run) {
  if (Thread* thread = run.threads.caller()) thread->leave();
}

/// Reports must wait for a thread that is changing their figures, or writing them itself.
bool is_in_tools(const RunState& run) {
  const Thread* thread = run.threads.caller();
  return (thread != nullptr && thread->is_inside()) || g_writer_of_last_reports == this_thread();
}

/// Keeps the caller in its handler until `is_over`, or the deadline. It may hold a lock that the
/// reporter needs; then, if the program cannot tell, it is to go on for a while, and this is false.
template <class IsOver>
bool wait_in_handler(const RunState& run, const Interruption& it, pid_t who, int signal,
                     Nanoseconds deadline, IsOver is_over) {
  static std::atomic<Nanoseconds> respite{kMoment};
  for (Reporter::Progress seen; !is_over() && real_time() < deadline; poll(nullptr, 0, 1)) {
    if (!it.is_synchronous && is_in_tools(run) && remind(who, signal, kMoment)) return false;
    if (it.is_unnoticed && g_reporter.is_stalled(seen) && remind(who, signal, respite)) {
      respite = std::min(2 * respite, 100 * kMillisecond);
      return false;
    }
  }
  return true;
}

void await_reports(Occasion occasion) {
  g_reporter.ask_for(occasion);
  for (const Nanoseconds deadline = real_time() + g_patience;
       !g_reporter.is_done(occasion) && real_time() < deadline;)
    poll(nullptr, 0, 1);
}

/// First what needs no heap and no lock; then, if the process is fit for it, the whole profile.
void save_abrupt_ending(RunState& run, int signal) {
  const Fate& fate = run.facts.fate;
  if (is_crash(fate.cause))
    attempt([&] { report_crash(run, signal != 0 ? signal : fate.signal, false); });
  salvage(run);
  await_reports(Occasion::abrupt);
  g_settled_until = real_time() + g_patience;
}

void halt(int signal, bool has_executor) {
  g_halt.began = real_time();
  g_halt.has_executor = has_executor;
  g_halt.signal = signal;
  take_over(signal);
  remind_other_threads(signal, g_reporter.thread());
  remind(kAnyThread, SIGKILL, 3 * g_patience + 2000 * kMillisecond);  // If even we hang.
}

void wait_for_executor() { sleep_until(g_halt.began + 2 * g_patience + 1000 * kMillisecond); }

/// For each thread of a halted process.
void stand_still(RunState& run, const Interruption& it) {
  const int signal = g_halt.signal;
  const Nanoseconds deadline = g_halt.began + g_patience;
  const auto is_written = [] { return g_reporter.is_done(Occasion::fatal_signal); };
  if (it.is_synchronous) abandon_event(run);
  const SignalsBlocked blocked;
  if (!wait_in_handler(run, it, this_thread(), signal, deadline,
                       [&] { return !g_halt.has_executor && is_written(); }))
    return;
  if (g_halt.has_executor.exchange(true)) {
    wait_for_executor();
  } else {
    if (!is_written() || g_reporter.has_crashed()) salvage(run);
    if (run.process.is_one_of_many() && !run.process.has_own_kp_run())
      sleep_until(std::min(deadline, g_halt.began + kTimeForOtherRanks));
  }
  die_of(signal);
}

void on_fatal_stop(RunState& run, const Interruption& it) {
  if (const Turn turn; turn) {
    if (!is_settled()) start_fate(run, Cause::signal, it.signal, 0);
    note_signal(run, it.signal);
    g_reporter.ask_for(Occasion::fatal_signal);
    halt(it.signal, false);
  }
  g_halt.signal != 0 ? stand_still(run, it) : die_of(it.signal);
}

void on_sudden_death(RunState& run, const Interruption& it) {
  const bool is_fault = kind_of_signal(it.signal) == SignalKind::fault || it.signal == SIGTRAP;
  abandon_event(run);
  if (const Turn turn; turn) {
    if (!is_settled()) {
      note_abrupt_fate(run, is_fault ? Cause::crash : Cause::signal, it);
      halt(it.signal, true);
      save_abrupt_ending(run, it.signal);
    }
    die_of(it.signal);
  }
  g_halt.signal != 0 ? stand_still(run, it) : die_of(it.signal);
}

/// Returns whether it is time for the program's handler. If we will see how that ends the process,
/// only the raw totals come before it.
bool hold_for_reports(RunState& run, const Interruption& it, siginfo_t& original) {
  Held& held = g_held[it.signal];
  if (!it.is_reminder) {
    if (!run.facts.is_under_way || (it.is_synchronous && is_in_tools(run))) return true;
    const Turn turn;
    if (!turn) return true;
    if (real_time() < held.deadline) return false;  // Two that are pending count as one.
    held.info = *it.info;
    held.deadline = real_time() + g_patience;
    start_fate(run, Cause::signal, it.signal, 0);
    note_signal(run, it.signal);
    if (!sees_later_handlers()) g_reporter.ask_for(Occasion::signal);
  }
  const SignalsBlocked blocked;
  const auto is_over = [&] {
    return sees_later_handlers() ? !is_in_tools(run) : g_reporter.is_done(Occasion::signal);
  };
  if (!wait_in_handler(run, it, kAnyThread, it.signal, held.deadline, is_over)) return false;
  if (const Turn turn; turn && sees_later_handlers()) {
    salvage(run);
    g_reporter.ask_for_signal_at(real_time() + kHeadStart);
  }
  original = held.info;
  return held.deadline.exchange(0) != 0;
}

/// The handler may recover, or end the process in a way that we do not see.
void prepare_for_handled_fault(RunState& run, const Interruption& it) {
  // Some language runtimes take a fault for each collection of garbage.
  constexpr int kMostHandledFaults = 20;
  static std::atomic<int> handled{0};
  if (handled >= kMostHandledFaults || !run.facts.is_under_way) return;
  if (const Turn turn; turn && !is_settled()) {
    note_abrupt_fate(run, Cause::crash, it);
    if (!sees_later_handlers()) attempt([&] { report_crash(run, it.signal, true); });
    salvage(run);
    if (++handled == kMostHandledFaults && !sees_later_handlers())
      say_that_handled_crashes_go_unreported();
  }
}

void save_and_go_on(RunState& run, Cause cause, SignalAt own, int status) {
  if (const Turn turn; turn && !is_settled()) {
    note_abrupt_fate(run, cause, own, status);
    const bool is_on_purpose = run.facts.fate.cause == Cause::quick_exit;
    if (is_on_purpose && !run.facts.is_under_way) return;
    abandon_event(run);
    if (is_on_purpose && g_reporter.has_put_off_signal()) {
      salvage(run);
      await_reports(Occasion::signal);
    }
    save_abrupt_ending(run, own.signal);
  }
  if (g_halt.signal != 0) wait_for_executor();
}

/// Returns whether a handler of the program's is still to run, with `info`.
bool meet_signal(RunState& run, const Interruption& it, siginfo_t& info) {
  const SignalKind kind = kind_of_signal(it.signal);
  if (g_halt.signal != 0) {
    stand_still(run, it);
  } else if (kind == SignalKind::stop && !is_in_front(it.signal)) {
    return has_own_handler(it.signal);  // The program's later handler has called us.
  } else if (it.is_reminder && g_held[it.signal].deadline != 0) {
    return hold_for_reports(run, it, info);
  } else if (has_own_handler(it.signal)) {
    if (kind == SignalKind::stop) return hold_for_reports(run, it, info);
    if (kind == SignalKind::fault) prepare_for_handled_fault(run, it);
    return true;
  } else if (kind == SignalKind::stop && !(it.is_synchronous && is_in_tools(run))) {
    on_fatal_stop(run, it);
  } else {
    // One that comes from outside waits, for a while, for the end of the event that it interrupts.
    static std::atomic<int> delays{0};
    if (it.is_unnoticed && is_in_tools(run) && ++delays < 1000 &&
        remind(this_thread(), it.signal, kMoment))
      return false;
    on_sudden_death(run, it);
  }
  return false;
}

bool is_taken_by_a_tool(int signal, siginfo_t* info, void* context) {
  if (g_run == nullptr || g_taker == nullptr || info == nullptr || context == nullptr) return false;
  const ValueFor kept(errno, int{errno});
  return g_taker->take(signal, *info, *static_cast<ucontext_t*>(context));
}

void on_signal(int signal, siginfo_t* info, void* context) {
  if (is_taken_by_a_tool(signal, info, context)) return;
  RunState* run = watched_run();
  // A handler that calls the one before it may not have these to give.
  if (run == nullptr || info == nullptr || context == nullptr) {
    if (is_in_front(signal) || has_own_handler(signal)) pass_on(signal, info, context);
    return;
  }
  const int saved = errno;
  if (g_attempting == this_thread()) siglongjmp(g_retreat, 1);
  const Interruption it(signal, info, context);
  if (g_reporter.thread() == this_thread()) {
    if (it.is_synchronous) g_reporter.give_up();
    return;  // It was meant for the program's threads, and the process is ending anyway.
  }
  siginfo_t original = *info;
  bool is_for_the_program = false;
  with_room([&] { is_for_the_program = meet_signal(*run, it, original); });
  errno = saved;
  if (!is_for_the_program) return;
  g_handled_signal = signal;
  g_handled_at = it.instruction;
  pass_on(signal, &original, context);
  // Once a handler has returned, `abort` ends the process with no further word to us.
  if (signal == SIGABRT && it.is_synchronous && sees_later_handlers())
    with_room([&] { save_and_go_on(*run, Cause::crash, {signal, it.instruction}, 0); });
}

void wait_for_signals_to_act() {
  for (const Held& held : g_held) {
    while (real_time() < held.deadline) poll(nullptr, 0, 1);
  }
  if (g_halt.signal != 0) wait_for_executor();
}

}  // namespace

void start_watching(RunState& run, const WriteReports& write_reports) {
  if (!run.settings.flag(kSignals) || g_run != nullptr) return;
  g_patience = static_cast<Nanoseconds>(run.settings.number(kSignalDeadline).value_or(1) * 1e9);
  g_reporter.start(run.warnings, write_reports);
  run.threads.on_attach = provide_signal_stack;
  g_taker = run.services.find<SignalTaker>();
  g_run = &run;
  stand_in_front(on_signal);
  if (g_taker != nullptr) g_taker->handler = on_signal;
  if (ProcessHooks* hooks = process_hooks())
    hooks->before_exit = [](int status) { end_abruptly(Cause::quick_exit, status); };
}

void stop_watching() {
  g_run = nullptr;
  step_aside();
}

void end_abruptly(Cause cause, int status) {
  RunState* run = watched_run();
  if (run != nullptr && g_reporter.thread() != this_thread())
    with_room([&] { save_and_go_on(*run, cause, {}, status); });
}

void end_in_order(RunState& run, Occasion occasion, int status, const WriteReports& write_reports) {
  const bool is_watched = watched_run() == &run;
  if (is_watched) wait_for_signals_to_act();
  bool is_done = false;
  with_room([&] {
    if (!run.facts.is_under_way || (occasion != Occasion::exit && g_handled_signal == 0)) return;
    const Turn turn;
    if (!turn) return;
    const Cause cause = occasion == Occasion::exit ? Cause::exit : Cause::signal;
    const bool is_in_handler = !is_settled() && note_stack(start_fate(run, cause, 0, status), {},
                                                           {g_handled_signal, g_handled_at});
    if (is_in_handler && run.facts.fate.signal != 0) run.facts.fate.is_sealed = true;
    // A handler may have interrupted anything, such as `malloc` or an event.
    is_done = occasion == Occasion::exit && is_watched && (is_in_handler || is_in_tools(run));
    if (!is_done) return;
    abandon_event(run);
    salvage(run);
    await_reports(occasion);
    if (is_in_handler) g_reporter.finish_exit_at(real_time() + g_patience, status);
  });
  if (is_done) return;
  g_writer_of_last_reports = this_thread();
  write_reports(occasion);
  g_writer_of_last_reports = 0;
  if (is_watched) wait_for_signals_to_act();
}

}  // namespace kp
