#include "child_process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <stdexcept>

#include "runtime/base/clock.hpp"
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
  // They stay blocked afterwards, so that a second one cannot cut the summary short.
  sigprocmask(SIG_BLOCK, &watched, &before);
  const auto inherited =
      std::signal(SIGCHLD, SIG_DFL);  // If it were ignored, the status would be lost.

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

  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t info{};
    const int signal = sigwaitinfo(&watched, &info);
    const bool child_got_it_too =
        info.si_code == SI_KERNEL && (signal == SIGINT || signal == SIGQUIT);  // From the keyboard.
    if (signal > 0 && signal != SIGCHLD && !child_got_it_too) kill(child, signal);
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

double parent_start_time() {
  const std::string status = read_file(formatted("/proc/{}/stat", getppid()), 4096).bytes;
  const std::vector<std::string> fields = split(status.substr(status.rfind(')') + 1), " ");
  constexpr std::size_t kStartTime =
      19;  // Ticks since boot, counted from the field after the name.
  const double unix_time = seconds(now<std::chrono::system_clock>());
  if (fields.size() <= kStartTime) return unix_time;
  timespec uptime{};
  clock_gettime(CLOCK_BOOTTIME, &uptime);
  return unix_time - seconds(uptime.tv_sec * 1'000'000'000 + uptime.tv_nsec) +
         parse_number(fields[kStartTime]).value_or(0) / static_cast<double>(sysconf(_SC_CLK_TCK));
}

}  // namespace kp
