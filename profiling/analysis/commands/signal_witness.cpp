#include "commands/signal_witness.hpp"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace kp {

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
