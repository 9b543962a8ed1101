// The thread that writes reports for one that may hold any lock. Asking it is async-signal-safe.
#pragma once

#include <poll.h>
#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <utility>

#include "runtime/head/interruption.hpp"
#include "runtime/head/signal_actions.hpp"
#include "runtime/head/watcher.hpp"
#include "runtime/io/background_thread.hpp"

namespace kp {

class Reporter {
 public:
  void start(Warnings& warnings, const WriteReports& write_reports) {
    sem_init(&woken_, 0, 0);
    std::thread thread =
        background_thread(warnings, [this, write_reports] { serve(write_reports); });
    pthread_getcpuclockid(thread.native_handle(), &work_clock_);
    thread.detach();
  }

  void ask_for(Occasion occasion) {
    asked_ |= bit_of(occasion);
    sem_post(&woken_);
  }

  /// Asks for `Occasion::signal` at `time`. It lapses if another occasion comes first.
  void ask_for_signal_at(Nanoseconds time) {
    if (Nanoseconds none = 0; not_before_.compare_exchange_strong(none, time)) sem_post(&woken_);
  }

  /// For an `exit` from a handler that interrupted `malloc`. The C library frees memory on its way
  /// out, and takes the lock only because of our threads. Ends the process if it is still asleep
  /// then.
  void finish_exit_at(Nanoseconds time, int status) {
    leaver_ = {this_thread(), status, time};
    is_leaving_ = true;
    sem_post(&woken_);
  }

  bool has_put_off_signal() const { return not_before_ != 0; }
  /// Also true if it never will be, since the thread has crashed.
  bool is_done(Occasion occasion) const { return has_crashed_ || (asked_ & bit_of(occasion)) == 0; }
  bool has_crashed() const { return has_crashed_; }

  pid_t thread() const { return thread_; }

  /// For the handler of a fault on this thread, which the program's own ending must outlive.
  [[noreturn]] void give_up() {
    has_crashed_ = true;
    const SignalsBlocked for_good;
    while (true) pause();
  }

  /// What one waiting thread has seen of the reporter.
  struct Progress {
    Nanoseconds next_look = 0;
    Nanoseconds work = -1;
  };

  /// Tells a reporter that waits for a lock from one that is slow.
  bool is_stalled(Progress& seen) const {
    constexpr Nanoseconds kPatience = 30'000'000;
    if (asked_ == 0 || real_time() < seen.next_look) return false;
    seen.next_look = real_time() + kPatience;
    const Nanoseconds work = time_on(work_clock_);
    // One that waits for a core or a disk is in another state.
    return std::exchange(seen.work, work) == work && state_of_thread(thread_) == 'S';
  }

 private:
  static unsigned bit_of(Occasion occasion) { return 1U << static_cast<unsigned>(occasion); }

  void serve(const WriteReports& write_reports) {
    thread_ = this_thread();
    while (sem_wait(&woken_) == 0 || errno == EINTR) {
      while (asked_ == 0 && real_time() < not_before_) poll(nullptr, 0, 2);
      if (not_before_.exchange(0) != 0 && asked_ == 0) asked_ |= bit_of(Occasion::signal);
      for (const Occasion occasion :
           {Occasion::signal, Occasion::abrupt, Occasion::exit, Occasion::fatal_signal}) {
        if (is_done(occasion)) continue;
        if (occasion != Occasion::signal) mask_faults(SIG_UNBLOCK);
        write_reports(occasion);
        mask_faults(SIG_BLOCK);
        asked_ &= ~bit_of(occasion);
      }
      while (is_leaving_ && asked_ == 0) {
        poll(nullptr, 0, 10);
        if (real_time() < leaver_.deadline || state_of_thread(leaver_.thread) != 'S') continue;
        fcloseall();
        syscall(SYS_exit_group, leaver_.status);
      }
    }
  }

  struct Leaver {
    pid_t thread;
    int status;
    Nanoseconds deadline;
  };

  Leaver leaver_{};
  std::atomic<bool> is_leaving_{false};
  sem_t woken_{};
  clockid_t work_clock_{};
  std::atomic<unsigned> asked_{0};
  std::atomic<Nanoseconds> not_before_{0};
  std::atomic<pid_t> thread_{0};
  std::atomic<bool> has_crashed_{false};
};

}  // namespace kp
