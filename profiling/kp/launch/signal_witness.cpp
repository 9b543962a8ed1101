#include "launch/signal_witness.hpp"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "runtime/io/launcher.hpp"

namespace kp {
namespace {

/// On a busy node, much time can pass between two signals of one sender.
bool may_yet_signal_the_group(pid_t sender) {
  if (sender <= 0 || getpgid(sender) != getpgrp()) return false;
  const std::vector<std::string> status = status_of(sender);
  return !status.empty() && (status[0] == "R" || status[0] == "D");
}

}  // namespace

SignalWitness::SignalWitness() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  pid_ = fork();
  if (pid_ == 0) {
    dup2(dup(ends[1]), STDIN_FILENO);
    execl("/proc/self/exe", kWitnessName, nullptr);
    _exit(127);
  }
  close(ends[1]);
  socket_ = ends[0];
}

SignalWitness::~SignalWitness() {
  if (socket_ >= 0) close(socket_);
  if (pid_ <= 0 || waitpid(pid_, nullptr, WNOHANG) != 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

bool SignalWitness::saw(int signal) const {
  int seen = 0;
  return send(socket_, &signal, sizeof(signal), MSG_NOSIGNAL) > 0 &&
         read(socket_, &seen, sizeof(seen)) > 0 && seen == signal;
}

SignalWitness::Delivery SignalWitness::delivery_of(const siginfo_t& signal) {
  constexpr std::chrono::seconds kLongestGap{1};
  const auto came = std::chrono::steady_clock::now();
  for (bool is_last_look = false; !is_last_look;) {
    is_last_look = !may_yet_signal_the_group(signal.si_pid) ||
                   std::chrono::steady_clock::now() > came + kLongestGap;
    if (!saw(signal.si_signo)) continue;
    latest_to_the_group_ = signal;
    latest_time_ = std::chrono::steady_clock::now();
    return Delivery::to_the_group;
  }
  const bool is_echo = signal.si_signo == latest_to_the_group_.si_signo &&
                       signal.si_pid == latest_to_the_group_.si_pid &&
                       came < latest_time_ + kLongestGap;
  return is_echo ? Delivery::echo : Delivery::to_us_alone;
}

int answer_as_witness() {
  constexpr timespec kPatience{0, 30'000'000};  // A scheduler signals a job's processes in turn.
  for (int signal = 0; read(STDIN_FILENO, &signal, sizeof(signal)) > 0;) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal);
    const int seen = sigtimedwait(&only, nullptr, &kPatience);
    send(STDIN_FILENO, &seen, sizeof(seen), MSG_NOSIGNAL);
  }
  return 0;
}

}  // namespace kp
