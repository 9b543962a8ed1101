#pragma once

#include <pthread.h>

#include <csignal>
#include <thread>

#include "runtime/base/scope.hpp"
#include "runtime/io/warnings.hpp"

namespace kp {

/// Threads that start in its scope block all signals, so none meant for the program lands on them.
class SignalsBlocked : NotCopyable {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

/// Tells our threads from the program's.
inline constexpr const char* kThreadName = "kokkos-tools";

/// Starts a thread that takes no signals, and whose failure does not end the program.
template <class Work>
std::thread background_thread(Warnings& warnings, const Work& work) {
  const SignalsBlocked blocked;
  return std::thread([&warnings, work] {
    pthread_setname_np(pthread_self(), kThreadName);
    try {
      work();
    } catch (const std::exception& error) {
      warnings.warn("thread failed", "a thread of the tools failed ({}).", error.what());
    }
  });
}

}  // namespace kp
