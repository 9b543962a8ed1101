#include "process_copy.hpp"

#include <cpuid.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <string>

#include "guards.hpp"
#include "runtime/io/background_thread.hpp"

namespace kp::check {
namespace {

void* map_zeros(std::uint64_t bytes, int rights, int sharing) {
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE | rights,
                     sharing | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return start != MAP_FAILED ? start : nullptr;
}

/// The watch on the Views' edges has taken away the rights of a protection key.
void allow_all_keys() {
  unsigned unused = 0;
  unsigned features = 0;
  if (__get_cpuid_count(7, 0, &unused, &unused, &features, &unused) != 0 &&
      (features & bit_OSPKE) != 0)
    asm volatile("wrpkru" : : "a"(0), "c"(0), "d"(0) : "memory");
}

}  // namespace

SharedMemory::SharedMemory(std::uint64_t bytes)
    : bytes_(bytes), start_(map_zeros(bytes, 0, MAP_SHARED)) {}

SharedMemory::~SharedMemory() {
  if (start_ != nullptr) munmap(start_, bytes_);
}

ProcessCopies::ProcessCopies() {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    const std::size_t rights = line.find(' ') + 1;
    if (line[rights + 1] == 'w' && line[rights + 3] == 's')
      shared_.emplace_back(std::stoull(line, nullptr, 16),
                           std::stoull(line.substr(line.find('-') + 1), nullptr, 16));
  }
}

Ending ProcessCopies::run_wrapped(const std::function<void()>& work) const {
  long child = 0;
  {
    const SignalsBlocked blocked;  // So a fault ends the copy, and runs none of the handlers.
    // Unlike `fork`, this calls no library's handlers, sends no SIGCHLD, and escapes `wait`.
    child = syscall(SYS_clone, 0, nullptr, nullptr, nullptr, nullptr);
    if (child == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      prctl(PR_SET_DUMPABLE, 0);
      allow_all_keys();
      for (const auto& [start, end] : shared_) syscall(SYS_mprotect, start, end - start, PROT_READ);
      work();
      end_copy(Ending::whole);
    }
  }
  if (child < 0) return Ending::no_copy;
  int status = 0;
  while (waitpid(static_cast<pid_t>(child), &status, __WALL) < 0) {
    if (errno != EINTR) return Ending::no_copy;
  }
  return WIFEXITED(status) ? static_cast<Ending>(WEXITSTATUS(status)) : Ending::crashed;
}

void end_copy(Ending ending) {
  for (;;) syscall(SYS_exit_group, static_cast<int>(ending));  // The tools hear of `_exit`.
}

void* map_in_copy(std::uint64_t bytes, bool is_code) {
  void* start = map_zeros(bytes, is_code ? PROT_EXEC : 0, MAP_PRIVATE);
  if (start == nullptr) end_copy(Ending::no_copy);
  return start;
}

void* allocate_in_copy(std::uint64_t bytes) {
  constexpr std::uint64_t kChunk = 16U << 20U;
  static char* next = nullptr;
  static std::uint64_t left = 0;
  bytes = rounded_up(bytes, 64);
  if (bytes > left) {
    left = std::max(bytes, kChunk);
    next = static_cast<char*>(map_in_copy(left));
  }
  left -= bytes;
  return std::exchange(next, next + bytes);
}

}  // namespace kp::check
