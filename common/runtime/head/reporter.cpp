#include "runtime/head/reporter.hpp"

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "runtime/head/signal_actions.hpp"
#include "runtime/io/background_thread.hpp"

namespace kp {

void Reporter::start(Warnings& warnings, const WriteReports& write_reports) {
  sem_init(&woken_, 0, 0);
  std::thread thread = background_thread(warnings, [this, write_reports] { serve(write_reports); });
  pthread_getcpuclockid(thread.native_handle(), &work_clock_);
  thread.detach();
}

void Reporter::serve(const WriteReports& write_reports) {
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
  }
}

void Reporter::ask_for(Occasion occasion) {
  asked_ |= bit_of(occasion);
  sem_post(&woken_);
}

void Reporter::ask_for_signal_at(Nanoseconds time) {
  if (Nanoseconds none = 0; not_before_.compare_exchange_strong(none, time)) sem_post(&woken_);
}

void Reporter::give_up() {
  has_crashed_ = true;
  const SignalsBlocked for_good;
  while (true) pause();
}

bool Reporter::StallWatch::is_stalled() {
  constexpr Nanoseconds kPatience = 30'000'000;
  if (reporter_.asked_ == 0 || real_time() < next_look_) return false;
  next_look_ = real_time() + kPatience;
  const Nanoseconds work = time_on(reporter_.work_clock_);
  // One that waits for a core or a disk is in another state.
  return std::exchange(work_, work) == work && state_of_thread(reporter_.thread_) == 'S';
}

}  // namespace kp
