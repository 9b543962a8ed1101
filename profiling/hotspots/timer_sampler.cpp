// For systems that forbid perf_event_open. The handler only copies; another thread unwinds.
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <ucontext.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "runtime/base/file.hpp"
#include "runtime/base/text.hpp"
#include "runtime/kokkos/names.hpp"
#include "sample.hpp"
#include "support/source/loaded_code.hpp"

namespace kp {
namespace {

/// Few programs use it, and it is ignored by default, so resetting our handler does no harm.
constexpr int kTimerSignal = SIGURG;

// From these releases on, Linux raises the signal of a CPU timer only as the thread returns from
// the system, so that it cannot interrupt a call.
#if defined(__x86_64__)
constexpr int kFirstSafeLinux = 510;
Registers registers_in(const mcontext_t& machine) {
  constexpr std::array kOrder{REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                              REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                              REG_R12, REG_R13, REG_R14, REG_R15};
  Registers registers{static_cast<std::uint64_t>(machine.gregs[REG_RIP])};
  for (std::size_t number = 0; number < kOrder.size(); ++number)
    registers.integers[number] = static_cast<std::uint64_t>(machine.gregs[kOrder[number]]);
  return registers;
}
#elif defined(__aarch64__)
constexpr int kFirstSafeLinux = 516;
Registers registers_in(const mcontext_t& machine) {
  Registers registers{machine.pc};
  for (std::size_t number = 0; number < Registers::kStackPointer; ++number)
    registers.integers[number] = machine.regs[number];
  registers.integers[Registers::kStackPointer] = machine.sp;
  return registers;
}
#else
constexpr int kFirstSafeLinux = INT32_MAX;
Registers registers_in(const mcontext_t& /*machine*/) { return {}; }
#endif

/// One thread's handler fills it, and one thread empties it.
struct TickRing {
  struct Tick {
    Nanoseconds time;
    int periods;
    Registers registers;
    std::size_t stack_bytes;
    std::array<char, kDeepStackBytes> stack;
  };

  std::array<Tick, 32> ticks;
  std::atomic<std::size_t> head{0};
  std::atomic<std::size_t> tail{0};
  std::atomic<int> lost_periods{0};
  TickRing* kept_before = nullptr;
};

/// Passes a new ring on to the handler in a way that the language knows to be in order.
std::atomic<unsigned> g_rings_made{0};

void on_tick(int /*signal*/, siginfo_t* info, void* context) {
  if (info->si_code != SI_TIMER || g_rings_made == 0) return;
  TickRing& ring = *static_cast<TickRing*>(info->si_value.sival_ptr);
  const int periods = 1 + info->si_overrun;
  const std::size_t head = ring.head;
  if (head - ring.tail == ring.ticks.size()) return static_cast<void>(ring.lost_periods += periods);
  const int saved = errno;
  TickRing::Tick& tick = ring.ticks[head % ring.ticks.size()];
  tick.time = now();
  tick.periods = periods;
  tick.registers = registers_in(static_cast<ucontext_t*>(context)->uc_mcontext);
  tick.stack_bytes =
      copy_own_memory(tick.registers.stack_pointer(), tick.stack.data(), tick.stack.size());
  ring.head = head + 1;
  errno = saved;
}

struct sigaction action_of_timer_signal() {
  struct sigaction action {};
  sigaction(kTimerSignal, nullptr, &action);
  return action;
}

// By number, since the functions are in librt on older systems.
int create_timer(clockid_t clock, sigevent event) {
  int timer = 0;
  if (syscall(SYS_timer_create, clock, &event, &timer) != 0)
    throw std::system_error(errno, std::generic_category(), "timer_create");
  return timer;
}

void take_timer_signal() {
  struct sigaction action = action_of_timer_signal();
  if (action.sa_sigaction == on_tick) return;
  utsname system{};
  uname(&system);
  if (release_number(system.release) < kFirstSafeLinux)
    throw std::runtime_error("on this Linux a timer could interrupt the program's calls");
  if (action.sa_handler != SIG_DFL) throw std::runtime_error("the program uses SIGURG");
  sigevent trial{};
  trial.sigev_notify = SIGEV_NONE;
  syscall(SYS_timer_delete, create_timer(CLOCK_THREAD_CPUTIME_ID, trial));
  action.sa_sigaction = on_tick;
  action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
  sigaction(kTimerSignal, &action, nullptr);
}

/// Such a thread may be waiting for any signal at all.
bool blocks_timer_signal(pid_t thread) {
  constexpr std::string_view kKey = "SigBlk:";
  const std::string status =
      read_file(formatted("/proc/self/task/{}/status", thread), 1U << 16U).bytes;
  const std::size_t key = status.find(kKey);
  return key == std::string::npos ||
         (std::strtoull(&status[key + kKey.size()], nullptr, 16) >> (kTimerSignal - 1U) & 1U) != 0;
}

class TimerSampler final : public ThreadSampler {
 public:
  explicit TimerSampler(const SamplingRequest& request)
      : thread_(request.thread), period_(request.period) {
    ++g_rings_made;
    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = kTimerSignal;
    event.sigev_value.sival_ptr = ring_.get();
    event._sigev_un._tid = thread_;
    timer_ = create_timer(cpu_clock_of(thread_), event);
    const itimerspec every{{0, period_}, {0, period_}};
    syscall(SYS_timer_settime, timer_, 0, &every, nullptr);
  }
  ~TimerSampler() override {
    syscall(SYS_timer_delete, timer_);
    // A thread that lives may still be in the handler, so its ring is kept for good.
    if (syscall(SYS_tgkill, getpid(), thread_, 0) != 0) return;
    static TickRing* latest_kept = nullptr;
    TickRing* ring = ring_.release();
    ring->kept_before = std::exchange(latest_kept, ring);
  }

  Nanoseconds drain(const Take& take) override {
    for (const std::size_t head = ring_->head; ring_->tail < head; ++ring_->tail) {
      const TickRing::Tick& tick = ring_->ticks[ring_->tail % ring_->ticks.size()];
      take({tick.time,
            tick.periods * period_,
            Activity::running,
            tick.registers,
            {tick.stack.data(), tick.stack_bytes}});
    }
    return ring_->lost_periods.exchange(0) * period_;
  }

 private:
  const pid_t thread_;
  const Nanoseconds period_;
  std::unique_ptr<TickRing> ring_ = std::make_unique<TickRing>();
  int timer_ = 0;
};

}  // namespace

std::unique_ptr<ThreadSampler> sample_with_timer(const SamplingRequest& request) {
  take_timer_signal();
  return blocks_timer_signal(request.thread) ? nullptr : std::make_unique<TimerSampler>(request);
}

bool has_lost_timer_signal() { return action_of_timer_signal().sa_sigaction != on_tick; }

}  // namespace kp
