#include "crash_lines.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

namespace kp {
namespace {

constexpr unsigned kMostSeconds = 3;

/// A heap that is broken or locked then ends the copy, and none of the program's handlers runs.
void end_at_any_trouble() {
  sigset_t others;
  sigfillset(&others);
  for (const int signal : {SIGALRM, SIGSEGV, SIGBUS, SIGFPE, SIGABRT}) {
    std::signal(signal, [](int) { _exit(1); });
    sigdelset(&others, signal);
  }
  sigprocmask(SIG_SETMASK, &others, nullptr);
  alarm(kMostSeconds);
}

/// A handler's stack is small, and libdw keeps a unit's line table on it.
template <class Work>
void end_after_running_on_a_large_stack(const Work& work) {
  constexpr std::size_t kBytes = 8U << 20U;
  static const Work* const pending = &work;
  ucontext_t context{};
  getcontext(&context);
  context.uc_stack = {
      mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 0, kBytes};
  const auto run = [] {
    try {
      (*pending)();
    } catch (...) {
      syscall(SYS_exit_group, 1);
    }
    syscall(SYS_exit_group, 0);
  };
  makecontext(&context, +run, 0);
  setcontext(&context);
  _exit(1);
}

std::string lines_of(const Thread& thread, SiteBook& book, bool mangled) {
  constexpr int kMostFrames = 64;
  std::string lines;
  const Path* path = thread.position();
  for (int depth = 0; path->parent != nullptr && depth < kMostFrames;
       ++depth, path = path->parent) {
    if (const std::string places = book.text_for(*path, mangled); !places.empty())
      append(lines, "KokkosP:   [{}] {} at {}\n", name_of(path->kind),
             in_quotes(path->short_name()), printable(places));
  }
  return lines.empty()
             ? lines
             : formatted("KokkosP: in the source, for thread {}:\n", thread.index) + lines;
}

}  // namespace

void print_lines_of_open_frames(const Run& run, SiteBook& book) {
  bool has_open_frames = false;
  run.threads.for_each([&](const Thread& thread) {
    has_open_frames = has_open_frames || thread.position()->parent != nullptr;
  });
  if (!has_open_frames || !was_inherited(STDERR_FILENO)) return;
  // Unlike `fork`, this runs no handlers, takes no locks, and ends with no SIGCHLD.
  const auto copy = static_cast<pid_t>(syscall(SYS_clone, 0, 0, 0, 0, 0));
  if (copy != 0) {
    while (copy > 0 && waitpid(copy, nullptr, __WALL) < 0 && errno == EINTR) {
    }
    return;
  }
  end_at_any_trouble();
  end_after_running_on_a_large_stack([&] {
    run.threads.for_each([&](const Thread& thread) {
      write_fully(STDERR_FILENO, lines_of(thread, book, run.facts.has_mangled_names));
    });
  });
}

}  // namespace kp
