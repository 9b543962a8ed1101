#include "launch/child_process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <optional>
#include <thread>

#include "inputs/problems.hpp"
#include "inputs/result_files.hpp"
#include "render/console.hpp"
#include "runtime/base/file.hpp"
#include "runtime/base/text.hpp"
#include "runtime/io/launcher.hpp"

namespace kp {
namespace {

/// For processes to end, or rank 0 to print, once a signal has stopped the job.
constexpr std::chrono::seconds kTimeAfterStop{5};

bool is_stop(int signal) {
  return signal == SIGTERM || signal == SIGINT || signal == SIGHUP || signal == SIGXCPU;
}

sigset_t set_of(std::initializer_list<int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  return set;
}

/// A signal does not say whether it was sent to us alone, or to our process group or whole job, and
/// so to the program too. A second process in the group can: it gets only the latter.
class SignalWitness : NotCopyable {
 public:
  enum class Delivery : std::uint8_t {
    to_us_alone,
    to_the_group,
    echo,  ///< Of the one before: `timeout` signals its child, and then its whole group.
  };

  /// The signals in question must be blocked.
  SignalWitness() {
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

  ~SignalWitness() {
    if (pid_ > 0 && waitpid(pid_, nullptr, WNOHANG) == 0) {
      kill(pid_, SIGKILL);
      waitpid(pid_, nullptr, 0);
    }
    // Not before, or it would begin to exit. What its exit handlers start, as a sanitizer's do,
    // would then be orphaned by the kill, and pass for something that the program left running.
    if (socket_ >= 0) close(socket_);
  }

  /// Whether the witness has got `signal` too since it was last asked.
  bool saw(int signal) const {
    int seen = 0;
    return send(socket_, &signal, sizeof(signal), MSG_NOSIGNAL) > 0 &&
           read(socket_, &seen, sizeof(seen)) > 0 && seen == signal;
  }

  /// Call for each signal that this process takes.
  Delivery delivery_of(const siginfo_t& signal) {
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

 private:
  /// On a busy node, much time can pass between two signals of one sender.
  static bool may_yet_signal_the_group(pid_t sender) {
    if (sender <= 0 || getpgid(sender) != getpgrp()) return false;
    const std::vector<std::string> status = status_of(sender);
    return !status.empty() && (status[0] == "R" || status[0] == "D");
  }

  pid_t pid_ = -1;
  int socket_ = -1;
  siginfo_t latest_to_the_group_{};
  std::chrono::steady_clock::time_point latest_time_;
};

bool has_descendants() {
  pid_t ended = 0;
  while ((ended = waitpid(-1, nullptr, WNOHANG)) > 0) {
  }
  return ended == 0;
}

/// A script dies at once, while what it started is still writing its profiles.
void await_descendants() {
  const sigset_t wanted = set_of({SIGCHLD, SIGINT});
  constexpr timespec kStep{0, 100'000'000};
  const auto deadline = std::chrono::steady_clock::now() + kTimeAfterStop;
  while (has_descendants() && std::chrono::steady_clock::now() < deadline &&
         sigtimedwait(&wanted, nullptr, &kStep) != SIGINT) {
  }
}

/// Open MPI kills a rank's process group within a second of stopping it, and leaves.
/// Returns the launcher's own stderr if this is such a rank, or else -1.
int stderr_of_impatient_launcher() {
  struct stat ours {};
  if (std::getenv("OMPI_COMM_WORLD_RANK") == nullptr || fstat(STDERR_FILENO, &ours) != 0 ||
      !S_ISFIFO(ours.st_mode))
    return -1;
  const int descriptor = open_own_file(formatted("/proc/{}/fd/2", getppid()).c_str(),
                                       O_WRONLY | O_APPEND | O_NOCTTY | O_NONBLOCK);
  if (descriptor >= 0) fcntl(descriptor, F_SETFL, O_APPEND);
  return descriptor;
}

/// Open MPI 5 drops all that a rank prints once it has begun to stop the job.
void bypass_deaf_launcher() {
  if (std::getenv("PRTE_LAUNCHED") == nullptr) return;
  if (const int descriptor = stderr_of_impatient_launcher(); descriptor >= 0) {
    dup2(descriptor, STDERR_FILENO);
    close(descriptor);
  }
}

/// Lets this process go on if its parent is killed, and from then on print to `descriptor`.
void outlive_parent(int descriptor) {
  static int later_stderr = -1;
  later_stderr = descriptor;
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) { dup2(later_stderr, STDERR_FILENO); };
  action.sa_flags = SA_RESTART;
  sigaction(SIGPWR, &action, nullptr);
  prctl(PR_SET_PDEATHSIG, SIGPWR);
  setpgid(0, 0);
}

}  // namespace

int run_child(std::vector<std::string> command) {
  std::vector<char*> argv(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) argv[i] = command[i].data();
  sigset_t watched = set_of({SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGXCPU,
                             SIGALRM, SIGVTALRM, SIGURG, SIGWINCH, SIGIO});
  for (int signal = SIGRTMIN; signal <= SIGRTMAX; ++signal) sigaddset(&watched, signal);
  sigset_t before;
  // They stay blocked afterwards, so that a second SIGTERM cannot cut the summary short.
  sigprocmask(SIG_BLOCK, &watched, &before);
  // If it were ignored, the status would be lost.
  const auto inherited = std::signal(SIGCHLD, SIG_DFL);

  std::optional<SignalWitness> witness(std::in_place);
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
    fail("cannot start {}: {}", in_quotes(command[0]), error_text(error));
  }

  using Delivery = SignalWitness::Delivery;
  for (bool has_stopped_all = false;;) {
    int status = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended != child) continue;
      // The child may have died of a signal before we took ours.
      has_stopped_all = has_stopped_all || (WIFSIGNALED(status) && is_stop(WTERMSIG(status)) &&
                                            witness->saw(WTERMSIG(status)));
      witness.reset();
      if (has_stopped_all) {
        bypass_deaf_launcher();
        await_descendants();
      }
      return status;
    }
    siginfo_t info{};
    const int signal = sigwaitinfo(&watched, &info);
    if (signal <= 0 || signal == SIGCHLD) continue;
    // At a second SIGTERM, mpirun would leave without giving its ranks time.
    const Delivery delivery = witness->delivery_of(info);
    const bool has_reached_child =
        delivery == Delivery::to_the_group && getpgid(child) == getpgrp();
    if (delivery != Delivery::echo && !has_reached_child) kill(child, signal);
    has_stopped_all = has_stopped_all || (has_reached_child && is_stop(signal));
  }
}

std::string process_left_running() {
  if (!has_descendants()) return {};
  const std::string self = std::to_string(getpid());
  for (const std::string& folder : files_in("/proc", {""})) {
    const auto process = parse_number(folder.substr(folder.rfind('/') + 1));
    if (!process) continue;
    const std::vector<std::string> status = status_of(static_cast<int>(*process));
    if (status.size() < 2 || status[0] == "Z" || status[1] != self) continue;
    std::string name = replace_all(read_file(folder + "/comm", 64).bytes, "\n", "");
    if (name != "orted" && name != "prte") return name;
  }
  return {};
}

int run_apart(const std::function<void()>& work) {
  sigset_t wanted = set_of({SIGINT});
  const timespec no_wait{};
  sigtimedwait(&wanted, nullptr, &no_wait);  // That one was meant for the program.
  sigaddset(&wanted, SIGCHLD);
  const int spare_stderr = stderr_of_impatient_launcher();
  const pid_t worker = fork();
  if (worker != 0 && spare_stderr >= 0) close(spare_stderr);
  if (worker < 0) {
    complain("cannot start the summary: " + error_text(errno));
    return 0;
  }
  if (worker == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (spare_stderr >= 0) outlive_parent(spare_stderr);
    try {
      work();
    } catch (const std::exception& error) {
      complain(error.what());
    }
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

void leave_time_for_rank_zero(int wait_status) {
  if (WIFSIGNALED(wait_status) && is_stop(WTERMSIG(wait_status)) &&
      place_in_launch().rank.value_or(0) > 0)
    std::this_thread::sleep_for(kTimeAfterStop);
}

int end_like(int wait_status) {
  if (!WIFSIGNALED(wait_status)) return WEXITSTATUS(wait_status);
  const int signal = WTERMSIG(wait_status);
  leave_time_for_rank_zero(wait_status);
  const rlimit no_core_file{0, 0};  // Ours would overwrite the child's.
  setrlimit(RLIMIT_CORE, &no_core_file);
  std::signal(signal, SIG_DFL);
  const sigset_t only = set_of({signal});
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(signal);
  return 128 + signal;
}

int answer_as_witness() {
  constexpr timespec kPatience{0, 30'000'000};  // A scheduler signals a job's processes in turn.
  for (int signal = 0; read(STDIN_FILENO, &signal, sizeof(signal)) > 0;) {
    const sigset_t only = set_of({signal});
    const int seen = sigtimedwait(&only, nullptr, &kPatience);
    send(STDIN_FILENO, &seen, sizeof(seen), MSG_NOSIGNAL);
  }
  return 0;
}

}  // namespace kp
