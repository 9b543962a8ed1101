#include "replay.hpp"

#include <asm/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "guards.hpp"

namespace kp::check {
namespace {

Processor processor_for(const Share& share, std::uintptr_t stack_end) {
  constexpr std::uint64_t kArgumentBytes = 1024;
  constexpr std::uint64_t kVectorBytes = 4096;
  constexpr std::uint64_t kFloatControlAt = 24;
  constexpr std::array kArguments{ZYDIS_REGISTER_RDI, ZYDIS_REGISTER_RSI, ZYDIS_REGISTER_RDX,
                                  ZYDIS_REGISTER_RCX, ZYDIS_REGISTER_R8,  ZYDIS_REGISTER_R9};
  Processor processor;
  processor.instruction = share.body;
  for (std::size_t at = 0; at < kArguments.size(); ++at)
    processor[kArguments[at]] = share.arguments[at];
  char* arguments = pointer_to<char>(stack_end - kArgumentBytes);
  std::memcpy(arguments, pointer_to(share.stack + 8), kArgumentBytes);
  processor[ZYDIS_REGISTER_RSP] = reinterpret_cast<std::uintptr_t>(arguments) - 8;
  processor.vectors = allocate_in_copy(kVectorBytes);
  std::memcpy(static_cast<char*>(processor.vectors) + kFloatControlAt, &share.float_control,
              sizeof(share.float_control));
  return processor;
}

/// A wait returns at once, as any may. Output is dropped, and only what stays within the copy is
/// done.
long answer_system_call(Processor& processor) {
  const auto call = static_cast<long>(processor[ZYDIS_REGISTER_RAX]);
  const std::array<std::uint64_t, 6> with{
      processor[ZYDIS_REGISTER_RDI], processor[ZYDIS_REGISTER_RSI], processor[ZYDIS_REGISTER_RDX],
      processor[ZYDIS_REGISTER_R10], processor[ZYDIS_REGISTER_R8],  processor[ZYDIS_REGISTER_R9]};
  switch (call) {
    case SYS_futex:
    case SYS_sched_yield:
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_fsync:
    case SYS_rt_sigprocmask:
      return 0;
    case SYS_write:
    case SYS_pwrite64:
      return static_cast<long>(with[2]);
    case SYS_writev: {
      std::uint64_t bytes = 0;
      for (std::uint64_t at = 0; at < with[2]; ++at)
        bytes += pointer_to<iovec>(with[1])[at].iov_len;
      return static_cast<long>(bytes);
    }
    case SYS_ioctl:
      return -ENOTTY;
    case SYS_tgkill:
    case SYS_exit_group:
      end_copy(Ending::crashed);
    case SYS_mmap:
      if ((with[3] & MAP_SHARED) != 0) end_copy(Ending::system_call);
      [[fallthrough]];
    case SYS_brk:
    case SYS_munmap:
    case SYS_mremap:
    case SYS_mprotect:
    case SYS_madvise:
    case SYS_fstat:
    case SYS_newfstatat:
    case SYS_getpid:
    case SYS_gettid:
    case SYS_getcpu:
    case SYS_sched_getaffinity:
    case SYS_clock_gettime:
    case SYS_gettimeofday: {
      const long result = syscall(call, with[0], with[1], with[2], with[3], with[4], with[5]);
      return result == -1 ? -errno : result;
    }
    default:
      end_copy(Ending::system_call);
  }
}

}  // namespace

Replay::Replay(const Zydis& zydis, const std::vector<Share>& shares, std::uint64_t& steps,
               std::uint64_t most_steps)
    : translator_(zydis), steps_(steps), most_steps_(steps + most_steps), running_(shares.size()) {
  for (const Share& share : shares) {
    // The replay itself runs on the first thread's stack, so each gets a new one.
    const auto stack_end = reinterpret_cast<std::uintptr_t>(map_in_copy(kStackBytes)) + kStackBytes;
    threads_.push_back({processor_for(share, stack_end), share.thread_pointer, stack_end});
  }
}

unsigned Replay::next_thread() {
  while (threads_[next_ % thread_count()].has_ended) ++next_;
  const unsigned thread = next_ % thread_count();
  next_ = thread + 1;
  return thread;
}

Stop Replay::run(unsigned thread) {
  constexpr std::uint64_t kShortestTurn = 16;
  constexpr std::uint64_t kTurnAfterWait = 256;
  constexpr std::uint64_t kStepsOfSwitch = 256;  // It takes about as long.
  Member& own = threads_[thread];
  if (steps_ >= most_steps_) end_copy(Ending::too_long);
  // The copy has each thread's own variables, among them OpenMP's.
  if (std::exchange(thread_pointer_, own.thread_pointer) != own.thread_pointer)
    syscall(SYS_arch_prctl, ARCH_SET_FS, own.thread_pointer);
  // Turns are short at first, so that each thread gets some work from a dynamic schedule.
  translator_.begin_trace(std::clamp(own.steps / 16, own.waits ? kTurnAfterWait : kShortestTurn,
                                     Translator::kLongestTrace));
  const Stop stop = translator_.run(own.processor);
  own.waits = stop == Stop::spins || stop == Stop::system_call;
  if (stop == Stop::system_call)
    own.processor[ZYDIS_REGISTER_RAX] = answer_system_call(own.processor);
  if (stop == Stop::ended) {
    own.has_ended = true;
    --running_;
  }
  const auto words =
      static_cast<std::uint64_t>(translator_.trace_end() - translator_.trace_start());
  own.steps += words;
  steps_ += words + kStepsOfSwitch;
  return stop;
}

}  // namespace kp::check
