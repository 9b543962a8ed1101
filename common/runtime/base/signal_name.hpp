#pragma once

#include <csignal>
#include <string_view>

namespace kp {

/// Empty for a signal that seldom ends a program. Async-signal-safe.
constexpr std::string_view signal_name(int signal) {
#define KP_NAME(it) \
  if (signal == (it)) return #it;
  // clang-format off
  KP_NAME(SIGHUP) KP_NAME(SIGINT) KP_NAME(SIGQUIT) KP_NAME(SIGILL) KP_NAME(SIGTRAP) KP_NAME(SIGABRT)
  KP_NAME(SIGBUS) KP_NAME(SIGFPE) KP_NAME(SIGKILL) KP_NAME(SIGUSR1) KP_NAME(SIGSEGV) KP_NAME(SIGUSR2)
  KP_NAME(SIGPIPE) KP_NAME(SIGALRM) KP_NAME(SIGTERM) KP_NAME(SIGXCPU) KP_NAME(SIGXFSZ) KP_NAME(SIGSYS)
  return {};
  // clang-format on
#undef KP_NAME
}

}  // namespace kp
