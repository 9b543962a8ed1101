#include "runtime/head/watcher.hpp"

#include <poll.h>
#include <semaphore.h>
#include <unistd.h>

#include <cerrno>
#include <future>

#include "runtime/head/crash_report.hpp"
#include "runtime/io/background_thread.hpp"

namespace kp {
namespace {

constexpr std::array kStopSignals{SIGTERM, SIGINT, SIGHUP, SIGXCPU};
constexpr std::array kCrashSignals{SIGSEGV, SIGBUS, SIGFPE, SIGABRT};

// Handlers have no context but globals. Only the head's copy of these is ever used.
struct Stop {
  std::atomic<bool> held{false};
  std::atomic<bool> released{false};  // The next one is our own, sent after the reports.
};
std::array<struct sigaction, NSIG> g_earlier_actions;
std::array<Stop, NSIG> g_stops;
std::atomic<RunState*> g_run{nullptr};
std::atomic<pthread_t> g_crashing_thread{};
std::atomic<int> g_handled_crashes{0};
std::atomic<int> g_held_signals{0};
sem_t g_signal_arrived;

bool has_own_handler(int signal) { return g_earlier_actions[signal].sa_handler != SIG_DFL; }

/// Does what the signal would have done without us.
void pass_on(int signal, siginfo_t* info, void* context) {
  struct sigaction& earlier = g_earlier_actions[signal];
  if (!has_own_handler(signal)) {
    sigaction(signal, &earlier, nullptr);
    raise(signal);  // Blocked until this handler returns.
    return;
  }
  const struct sigaction handler = earlier;
  if ((handler.sa_flags & SA_RESETHAND) != 0) earlier.sa_handler = SIG_DFL;
  if ((handler.sa_flags & SA_SIGINFO) != 0) {
    handler.sa_sigaction(signal, info, context);
  } else {
    handler.sa_handler(signal);
  }
}

/// One thread reports at a time. The others wait, or their signals would end the process first.
bool take_turn_to_report() {
  constexpr int kLongestWaitInMilliseconds = 5000;
  for (int waited = 0; waited < kLongestWaitInMilliseconds; ++waited) {
    pthread_t reporter{};
    if (g_crashing_thread.compare_exchange_strong(reporter, pthread_self())) return true;
    if (pthread_equal(reporter, pthread_self()) != 0) return false;
    poll(nullptr, 0, 1);
  }
  return false;
}

void on_crash(int signal, siginfo_t* info, void* context) {
  // Some language runtimes take a fault for each collection of garbage.
  constexpr int kMostHandledCrashes = 20;
  const int saved = errno;
  RunState* run = g_run;
  const bool may_recover = has_own_handler(signal);
  const bool is_news = !may_recover || g_handled_crashes < kMostHandledCrashes;
  if (run != nullptr && is_news && take_turn_to_report()) {
    run->note_signal(signal);
    report_crash(*run, signal, may_recover);
    if (may_recover) {
      if (++g_handled_crashes == kMostHandledCrashes) say_that_handled_crashes_go_unreported();
      g_crashing_thread = pthread_t{};
    }
  }
  errno = saved;
  pass_on(signal, info, context);
}

void on_stop(int signal, siginfo_t* info, void* context);

bool is_ours(int signal) {
  struct sigaction current {};
  sigaction(signal, nullptr, &current);
  return current.sa_sigaction == on_stop;
}

// The interrupted thread may hold any lock, so the reports are left to a thread of ours.
void on_stop(int signal, siginfo_t* info, void* context) {
  Stop& stop = g_stops[signal];
  // A handler that the program put over ours may call us; sending the signal again would run it
  // twice.
  if (g_run == nullptr || stop.released.exchange(false) || !is_ours(signal)) {
    if (is_ours(signal) || has_own_handler(signal)) pass_on(signal, info, context);
    return;
  }
  const int saved = errno;
  if (!stop.held.exchange(true)) {
    ++g_held_signals;
    sem_post(&g_signal_arrived);
  }
  errno = saved;
}

void install(int signal, void (*handler)(int, siginfo_t*, void*)) {
  struct sigaction& earlier = g_earlier_actions[signal];
  sigaction(signal, nullptr, &earlier);
  if (earlier.sa_handler == SIG_IGN) return;
  struct sigaction ours = earlier;
  ours.sa_sigaction = handler;
  ours.sa_flags =
      SA_SIGINFO | SA_ONSTACK |
      (has_own_handler(signal) ? earlier.sa_flags & (SA_RESTART | SA_NODEFER) : SA_RESTART);
  sigaction(signal, &ours, nullptr);
}

/// Lets the crash handler run on this thread after a stack overflow.
void provide_signal_stack() {
  stack_t stack{};
  sigaltstack(nullptr, &stack);
  if ((stack.ss_flags & SS_DISABLE) == 0) return;
  static std::array<char, 1U << 18U> memory;
  stack = {memory.data(), 0, memory.size()};
  sigaltstack(&stack, nullptr);
}

void report_then_release(RunState& run, int signal, const WriteReports& write_reports,
                         double deadline) {
  const bool is_fatal = !has_own_handler(signal);
  run.note_signal(signal);
  const bool has_other_ranks = run.process.is_one_of_many();
  const auto others_are_done =
      std::chrono::steady_clock::now() + std::chrono::duration<double>(std::min(deadline, 0.7));
  // On a thread of its own, so that a report that hangs cannot keep the signal back.
  const auto written = std::make_shared<std::promise<void>>();
  const std::future<void> done = written->get_future();
  try {
    background_thread(run.warnings, [=] {
      write_reports(is_fatal ? Occasion::fatal_signal : Occasion::signal);
      written->set_value();
    }).detach();
    done.wait_for(std::chrono::duration<double>(deadline));
  } catch (const std::system_error&) {
    // No thread could be had; the signal matters more than the reports.
  }
  // As soon as one rank dies, a launcher kills the others; Open MPI waits a second at most.
  if (is_fatal && has_other_ranks) std::this_thread::sleep_until(others_are_done);
  if (is_fatal) sigaction(signal, &g_earlier_actions[signal], nullptr);
  g_stops[signal].released = true;
  g_stops[signal].held = false;
  kill(getpid(), signal);
  --g_held_signals;
}

void watch_signals(RunState& run, const WriteReports& write_reports) {
  const double deadline = run.settings.number(kSignalDeadline).value_or(1);
  sem_init(&g_signal_arrived, 0, 0);
  background_thread(run.warnings, [&run, write_reports, deadline] {
    while (sem_wait(&g_signal_arrived) == 0 || errno == EINTR) {
      for (const int signal : kStopSignals) {
        if (g_stops[signal].held) report_then_release(run, signal, write_reports, deadline);
      }
    }
  }).detach();
  g_run = &run;
  provide_signal_stack();
  for (const int signal : kStopSignals) install(signal, on_stop);
  for (const int signal : kCrashSignals) install(signal, on_crash);
}

}  // namespace

void start_watching(RunState& run, const WriteReports& write_reports) {
  if (run.settings.flag(kSignals) && g_run == nullptr) watch_signals(run, write_reports);
  if (const std::optional<double> interval = run.settings.number(kCheckpoint)) {
    background_thread(run.warnings, [&run, write_reports, seconds = *interval] {
      do {
        std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
        write_reports(Occasion::checkpoint);
      } while (!run.threads.is_closed());
    }).detach();
  }
}

void wait_for_held_signal() {
  while (g_held_signals > 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

void stop_holding_signals() {
  g_run = nullptr;
  g_held_signals = 0;
}

}  // namespace kp
