#include "runtime/head/interruption.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <ctime>

#include "runtime/base/digits.hpp"
#include "runtime/base/file.hpp"

namespace kp {
namespace {

constexpr Nanoseconds kSecond = 1'000'000'000;
char g_mark_of_reminders;

}  // namespace

Interruption::Interruption(int number, siginfo_t* details, void* registers)
    : signal(number),
      info(details),
      context(registers),
      is_reminder(info->si_code == SI_TIMER && info->si_value.sival_ptr == &g_mark_of_reminders) {
  if (is_reminder) syscall(SYS_timer_delete, info->si_timerid);
  [[maybe_unused]] const auto& saved = static_cast<const ucontext_t*>(context)->uc_mcontext;
#if defined(__x86_64__)
  instruction = static_cast<std::uintptr_t>(saved.gregs[REG_RIP]);
  const bool has_cut_a_call_short = saved.gregs[REG_RAX] == -EINTR;
#elif defined(__aarch64__)
  instruction = saved.pc;
  const bool has_cut_a_call_short = static_cast<std::int64_t>(saved.regs[0]) == -EINTR;
#else
  const bool has_cut_a_call_short = true;
#endif
  const bool is_own =
      (info->si_code == SI_USER || info->si_code == SI_TKILL) && info->si_pid == getpid();
  // The kernel also sends signals for the terminal and for limits, which are no faults.
  const bool is_fault =
      info->si_code > 0 && (signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE ||
                            signal == SIGILL || signal == SIGTRAP || signal == SIGSYS);
  is_synchronous = is_fault || (is_own && info->si_code == SI_TKILL);
  is_unnoticed = !is_fault && !is_own && !has_cut_a_call_short;
}

std::uintptr_t Interruption::step_back_from_wild_call() const {
  if (signal != SIGSEGV || info->si_code <= 0 ||
      reinterpret_cast<std::uintptr_t>(info->si_addr) != instruction)
    return instruction;
  [[maybe_unused]] auto& saved = static_cast<ucontext_t*>(context)->uc_mcontext;
#if defined(__x86_64__)
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  saved.gregs[REG_RIP] = *reinterpret_cast<const greg_t*>(saved.gregs[REG_RSP]) - 1;
  saved.gregs[REG_RSP] += sizeof(greg_t);
  return static_cast<std::uintptr_t>(saved.gregs[REG_RIP]);
#elif defined(__aarch64__)
  return saved.pc = saved.regs[30] - 4;
#else
  return instruction;
#endif
}

// By the system's own calls, since older C libraries allocate in theirs.
bool remind(pid_t thread, int signal, Nanoseconds delay) {
  sigevent event{};
  event.sigev_notify = thread == kAnyThread ? SIGEV_SIGNAL : SIGEV_THREAD_ID;
  event._sigev_un._tid = thread;
  event.sigev_signo = signal;
  event.sigev_value.sival_ptr = &g_mark_of_reminders;
  const itimerspec once{{}, {delay / kSecond, delay % kSecond}};
  int timer = 0;
  return syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer) == 0 &&
         syscall(SYS_timer_settime, timer, 0, &once, nullptr) == 0;
}

void remind_other_threads(int signal, pid_t spared) {
  const OwnFile folder("/proc/self/task", O_RDONLY | O_DIRECTORY);
  alignas(dirent64) std::array<char, 2048> entries{};
  for (long size = 0;
       (size = syscall(SYS_getdents64, int{folder}, entries.data(), entries.size())) > 0;) {
    for (const char* at = entries.data(); at < entries.data() + size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(at);
      const char* name = at + offsetof(dirent64, d_name);
      pid_t thread = 0;
      std::from_chars(name, name + std::strlen(name), thread);
      if (thread != 0 && thread != spared && thread != this_thread()) remind(thread, signal, 1);
      at += entry->d_reclen;
    }
  }
}

char state_of_thread(pid_t thread) {
  std::array<char, 128> text{};
  Cursor(text.data()).put("/proc/self/task/").number(thread).put("/stat");
  const ssize_t size = read(OwnFile(text.data(), O_RDONLY), text.data(), text.size());
  const std::string_view line(text.data(), std::max<ssize_t>(size, 0));
  const std::size_t name_end = line.rfind(')');
  return name_end != std::string_view::npos && name_end + 2 < line.size() ? line[name_end + 2]
                                                                          : '\0';
}

}  // namespace kp
