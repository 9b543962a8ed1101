// The thread that writes reports for one that may hold any lock. Asking it is async-signal-safe.
#pragma once

#include <semaphore.h>

#include <atomic>
#include <functional>

#include "runtime/head/interruption.hpp"
#include "runtime/io/warnings.hpp"
#include "runtime/kokkos/timing.hpp"

namespace kp {

using WriteReports = std::function<void(Occasion)>;

class Reporter {
 public:
  void start(Warnings& warnings, const WriteReports& write_reports);

  void ask_for(Occasion occasion);
  /// Asks for `Occasion::signal` at `time`. It lapses if another occasion comes first.
  void ask_for_signal_at(Nanoseconds time);
  bool has_put_off_signal() const { return not_before_ != 0; }
  /// Also true if it never will be, since the thread has crashed.
  bool is_done(Occasion occasion) const { return has_crashed_ || (asked_ & bit_of(occasion)) == 0; }
  bool has_crashed() const { return has_crashed_; }

  pid_t thread() const { return thread_; }
  /// For the handler of a fault on this thread, which the program's own ending must outlive.
  [[noreturn]] void give_up();

  /// Tells a reporter that waits for a lock from one that is slow.
  class StallWatch {
   public:
    explicit StallWatch(const Reporter& reporter) : reporter_(reporter) {}
    bool is_stalled();

   private:
    const Reporter& reporter_;
    Nanoseconds next_look_ = 0;
    Nanoseconds work_ = -1;
  };

 private:
  static unsigned bit_of(Occasion occasion) { return 1U << static_cast<unsigned>(occasion); }
  void serve(const WriteReports& write_reports);

  sem_t woken_{};
  clockid_t work_clock_{};
  std::atomic<unsigned> asked_{0};
  std::atomic<Nanoseconds> not_before_{0};
  std::atomic<pid_t> thread_{0};
  std::atomic<bool> has_crashed_{false};
};

}  // namespace kp
