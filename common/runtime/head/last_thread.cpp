#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "runtime/base/file.hpp"
#include "runtime/head/interruption.hpp"
#include "runtime/head/watcher.hpp"
#include "runtime/io/background_thread.hpp"

namespace kp {
namespace {

/// The first thread lingers as a zombie.
bool has_ended(pid_t thread) { return state_of_thread(thread) == 'Z'; }

bool are_all_threads_ours() {
  if (!has_ended(getpid())) return false;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    if (task.path().filename() == std::to_string(getpid())) continue;
    // One that cannot be read has just ended, maybe after starting another.
    if (trimmed(read_file(task.path() / "comm", 64).bytes) != kThreadName) return false;
  }
  return true;
}

}  // namespace

void exit_after_the_programs_last_thread(Warnings& warnings) {
  using std::chrono::milliseconds;
  sigset_t programs_mask;
  pthread_sigmask(SIG_SETMASK, nullptr, &programs_mask);
  background_thread(warnings, [programs_mask] {
    // A list of threads can miss one that starts meanwhile, so it takes two in a row.
    milliseconds pause(1);
    for (int in_a_row = 0; in_a_row < 2;) {
      in_a_row = are_all_threads_ours() ? in_a_row + 1 : 0;
      if (in_a_row == 0) std::this_thread::sleep_for(pause);
      pause = std::min(2 * pause, milliseconds(200));
    }
    pthread_sigmask(SIG_SETMASK, &programs_mask, nullptr);
    std::exit(0);  // As the C library does for the last thread.
  }).detach();
}

}  // namespace kp
