#include "commands/child_process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <stdexcept>

#include "commands/signal_witness.hpp"
#include "runtime/base/file.hpp"
#include "runtime/base/text.hpp"

namespace kp {

int run_child(std::vector<std::string> command) {
  std::vector<char*> argv(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) argv[i] = command[i].data();
  sigset_t watched;
  sigset_t before;
  sigemptyset(&watched);
  for (const int signal :
       {SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGXCPU, SIGALRM}) {
    sigaddset(&watched, signal);
  }
  // They stay blocked afterwards, so that a second SIGTERM cannot cut the summary short.
  sigprocmask(SIG_BLOCK, &watched, &before);
  const auto inherited =
      std::signal(SIGCHLD, SIG_DFL);  // If it were ignored, the status would be lost.

  const SignalWitness witness;
  prctl(PR_SET_CHILD_SUBREAPER, 1);  // For `has_descendants`.

  std::array<int, 2> failure{};
  const pid_t child = pipe2(failure.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);  // The one signal that cannot be passed on.
    std::signal(SIGCHLD, inherited);
    sigprocmask(SIG_SETMASK, &before, nullptr);
    execvp(argv[0], argv.data());
    write_fully(failure[1], {reinterpret_cast<const char*>(&errno), sizeof(errno)});
    _exit(127);
  }
  int error = errno;
  close(failure[1]);
  if (child < 0 || read(failure[0], &error, sizeof(error)) > 0) {
    throw std::runtime_error(
        formatted("cannot start {}: {}", in_quotes(command[0]), error_text(error)));
  }

  while (true) {
    int status = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended == child) return status;
    }
    const int signal = sigwaitinfo(&watched, nullptr);
    if (signal <= 0 || signal == SIGCHLD) continue;
    if (!witness.saw(signal) || getpgid(child) != getpgrp()) kill(child, signal);
  }
}

bool has_descendants() {
  pid_t ended = 0;
  while ((ended = waitpid(-1, nullptr, WNOHANG)) > 0) {
  }
  return ended == 0;
}

int run_apart(const std::function<void()>& work) {
  sigset_t wanted;
  sigemptyset(&wanted);
  sigaddset(&wanted, SIGINT);
  const timespec no_wait{};
  sigtimedwait(&wanted, nullptr, &no_wait);  // That one was meant for the program.
  sigaddset(&wanted, SIGCHLD);
  const pid_t worker = fork();
  if (worker < 0) throw std::runtime_error("cannot start the summary: " + error_text(errno));
  if (worker == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    work();
    _exit(0);
  }
  int status = 0;
  while (waitpid(worker, &status, WNOHANG) == 0) {
    if (sigwaitinfo(&wanted, nullptr) != SIGINT) continue;
    kill(worker, SIGKILL);
    waitpid(worker, nullptr, 0);
    return W_EXITCODE(0, SIGINT);
  }
  return status;
}

int end_like(int wait_status) {
  if (!WIFSIGNALED(wait_status)) return WEXITSTATUS(wait_status);
  const int signal = WTERMSIG(wait_status);
  const rlimit no_core_file{0, 0};  // Ours would overwrite the child's.
  setrlimit(RLIMIT_CORE, &no_core_file);
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(signal);
  return 128 + signal;
}

}  // namespace kp
