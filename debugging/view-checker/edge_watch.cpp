#include "edge_watch.hpp"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "guards.hpp"
#include "runtime/base/own_memory.hpp"

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace kp::check {

#ifdef __x86_64__
namespace {

// From Linux's headers, of which older ones lack them.
constexpr long kProtectWithKey = 329;
constexpr int kDivertCalls = 59;  // PR_SET_SYSCALL_USER_DISPATCH
constexpr int kDivertedCall = 2;  // SYS_USER_DISPATCH
constexpr int kKeyFault = 4;      // SEGV_PKUERR
constexpr int kSingleStep = 2;    // TRAP_TRACE

constexpr greg_t kTrapFlag = 0x100;
constexpr unsigned kRightsComponent = 9;  // Of the state that XSAVE saves.
constexpr std::uint64_t kOwnSignals =
    1ULL << (SIGSEGV - 1U) | 1ULL << (SIGTRAP - 1U) | 1ULL << (SIGSYS - 1U);

struct RawAction {
  std::uintptr_t handler = 0;
  unsigned long flags = 0;
  std::uintptr_t restorer = 0;
  std::uint64_t mask = 0;
};

RawAction raw_action_of(int signal) {
  RawAction action;
  syscall(SYS_rt_sigaction, signal, nullptr, &action, sizeof(action.mask));
  return action;
}

unsigned with_key(unsigned rights, int key, bool has_key) {
  const unsigned shift = 2 * static_cast<unsigned>(key);
  return (rights & ~(3U << shift)) | (has_key ? 0 : 1U << shift);
}

void set_own_rights(int key, bool has_key) {
  unsigned rights = 0;
  asm volatile("rdpkru" : "=a"(rights) : "c"(0) : "rdx");
  asm volatile("wrpkru" : : "a"(with_key(rights, key, has_key)), "c"(0), "d"(0) : "memory");
}

bool give_key(std::uintptr_t page, int key) {
  return syscall(kProtectWithKey, page, getpagesize(), PROT_READ | PROT_WRITE, key) == 0;
}

/// Code written by hand, which may load a whole vector and use only what it was asked about.
bool reads_whole_vectors(std::string_view library) {
  return starts_with(library, "libc.so") || starts_with(library, "libc-") ||
         (starts_with(library, "lib") &&
          (contains(library, "blas") || contains(library, "blis") || contains(library, "mkl")));
}

/// The fault of a masked load or store may name a lane that is switched off.
bool is_masked(const unsigned char* code) {
  constexpr unsigned char kEvex = 0x62;
  constexpr unsigned char kLongVex = 0xc4;
  const auto is_in_second_map = [&](unsigned bits) { return (code[1] & bits) == 2; };
  if (code[0] == kEvex) {
    // A gather or scatter always has a mask, and faults at the very lane.
    const bool gathers =
        is_in_second_map(7) && ((code[4] & 0xfcU) == 0x90 || (code[4] & 0xfcU) == 0xa0);
    return (code[3] & 7U) != 0 && !gathers;
  }
  return code[0] == kLongVex && is_in_second_map(0x1f) &&
         ((code[3] & 0xfcU) == 0x2c || code[3] == 0x8c || code[3] == 0x8e);
}

/// Those that touch no signal, thread or protection, and are over when they return.
bool is_plain_call(int number) {
  constexpr std::array kPlain{SYS_read,  SYS_write,      SYS_pread64,      SYS_pwrite64,
                              SYS_readv, SYS_writev,     SYS_openat,       SYS_close,
                              SYS_fstat, SYS_newfstatat, SYS_lseek,        SYS_brk,
                              SYS_futex, SYS_getpid,     SYS_sched_yield,  SYS_gettid,
                              SYS_times, SYS_getrusage,  SYS_clock_gettime};
  return std::find(kPlain.begin(), kPlain.end(), number) != kPlain.end();
}

}  // namespace

EdgeWatch::EdgeWatch(int key, const SignalTaker& taker) : key_(key), taker_(taker) {
  unsigned unused = 0;
  if (key < 0 ||
      __get_cpuid_count(0xd, kRightsComponent, &unused, &rights_offset_, &unused, &unused) == 0) {
    obstacle_ = "this machine has no protection keys";
  } else if (prctl(kDivertCalls, 0, 0, 0, 0) != 0) {
    obstacle_ = "that takes Linux 5.11";
  } else if (!contains(read_file("/proc/self/status", 1U << 20U).bytes, "TracerPid:\t0\n")) {
    obstacle_ = "a debugger would stop at each access";
  } else {
    for (const MapsLine& line : parse_maps(own_maps())) {
      const std::string_view file = std::string_view(line.path).substr(line.path.rfind('/') + 1);
      if (line.rights[2] == 'x' && reads_whole_vectors(file))
        vector_readers_.emplace_back(line.start, line.end);
    }
  }
}

bool EdgeWatch::start(const std::vector<Edge>& edges, std::uint64_t most_steps) {
  // A fault or a diverted call ends a process that has its signal blocked.
  const auto ours = reinterpret_cast<std::uintptr_t>(taker_.handler.load());
  for (int signal = 1; signal < NSIG; ++signal) {
    const RawAction action = raw_action_of(signal);
    const bool is_needed = (kOwnSignals >> (signal - 1U) & 1U) != 0;
    const bool is_handled = action.handler > reinterpret_cast<std::uintptr_t>(SIG_IGN);
    if (action.handler != ours && (is_needed || (is_handled && (action.mask & kOwnSignals) != 0)))
      return false;
    if (signal == SIGSYS) restorer_ = action.restorer;
  }
  while (stoppers_ != 0) sched_yield();
  pages_.clear();
  for (const Edge& edge : edges) {
    if (give_key(edge.page, key_)) pages_.emplace_back(edge);
  }
  most_steps_ = most_steps;
  is_on_ = true;
  return true;
}

void EdgeWatch::join() {
  constexpr unsigned long kRestorerBytes = 16;
  std::uint64_t blocked = 0;
  syscall(SYS_rt_sigprocmask, SIG_BLOCK, nullptr, &blocked, sizeof(blocked));
  if ((blocked & kOwnSignals) != 0) return;
  // One that has missed the end of a watch, since its team had shrunk, still has its seat.
  Seat* seat = own_seat();
  for (std::size_t index = 0; seat == nullptr && index < seats_.size(); ++index) {
    if (pthread_t none = 0; seats_[index].thread.compare_exchange_strong(none, pthread_self()))
      seat = &seats_[index];
  }
  if (seat == nullptr ||
      prctl(kDivertCalls, 1, restorer_, kRestorerBytes, &seat->diverts_calls) != 0)
    return;
  seat->diverts_calls = 1;
  set_own_rights(key_, false);
}

void EdgeWatch::leave() {
  Seat* seat = own_seat();
  if (seat == nullptr) return;
  set_own_rights(key_, true);
  seat->diverts_calls = 0;
  prctl(kDivertCalls, 0, 0, 0, 0);
  seat->thread = 0;
}

// Other threads' calls stay diverted until their next one.
void EdgeWatch::stop() {
  if (!is_on_) return;
  if (Seat* seat = own_seat()) seat->diverts_calls = 0;
  ++stoppers_;
  if (is_on_.exchange(false)) {
    for (Page& page : pages_) release(page);
  }
  --stoppers_;
}

void EdgeWatch::release(Page& page) {
  if (page.has_key.exchange(false)) give_key(page.page, 0);
}

EdgeWatch::Seat* EdgeWatch::own_seat() {
  const pthread_t self = pthread_self();
  for (Seat& seat : seats_) {
    if (seat.thread.load(std::memory_order_relaxed) == self) return &seat;
  }
  return nullptr;
}

void EdgeWatch::set_rights(ucontext_t& context, bool has_key) const {
  constexpr std::size_t kComponentsOffset = 512;
  auto* state = reinterpret_cast<char*>(context.uc_mcontext.fpregs);
  auto& components = *reinterpret_cast<std::uint64_t*>(state + kComponentsOffset);
  auto& rights = *reinterpret_cast<unsigned*>(state + rights_offset_);
  rights = with_key((components >> kRightsComponent & 1U) != 0 ? rights : 0, key_, has_key);
  components |= 1U << kRightsComponent;
}

void EdgeWatch::step(ucontext_t& context) {
  if (++steps_ > most_steps_) return stop();
  context.uc_mcontext.gregs[REG_EFL] |= kTrapFlag;
}

// From the fault to the trap is the dearer of a step's two signals.
void EdgeWatch::time_step(Seat& seat) {
  const Nanoseconds faulted = std::exchange(seat.faulted, 0);
  const Nanoseconds usual = step_time_.load(std::memory_order_relaxed);
  if (faulted == 0) return;
  const Nanoseconds whole = std::min((now() - faulted) * 3 / 2, 4 * usual);  // Or it lost its core.
  step_time_.store(usual + (whole - usual) / 32, std::memory_order_relaxed);
}

bool EdgeWatch::is_stray(std::uintptr_t address, const ucontext_t& context) {
  // Loops mostly stray before a View in their first rounds, and after it in their last. One page
  // gets only a part of the watch's steps.
  constexpr std::uint64_t kPartsAtStart = 256;
  constexpr std::uint64_t kPartsAtEnd = 8;
  const auto is_before = [](std::uintptr_t at, const Page& page) { return at < page.page; };
  const auto next = std::upper_bound(pages_.begin(), pages_.end(), address, is_before);
  if (next == pages_.begin()) return false;
  Page& page = *std::prev(next);
  const bool has_end = page.data_end - page.page < static_cast<unsigned>(getpagesize());
  if (++page.steps > most_steps_ / (has_end ? kPartsAtEnd : kPartsAtStart)) release(page);
  if (address >= page.data_start && address < page.data_end) return false;
  const auto instruction = static_cast<std::uintptr_t>(context.uc_mcontext.gregs[REG_RIP]);
  if (is_masked(pointer_to<const unsigned char>(instruction))) return false;
  if ((context.uc_mcontext.gregs[REG_ERR] & 2) != 0) return true;
  const auto has_it = [&](const auto& code) {
    return instruction >= code.first && instruction < code.second;
  };
  return (address < page.header_start || address >= page.header_end) &&
         std::none_of(vector_readers_.begin(), vector_readers_.end(), has_it);
}

EdgeWatch::Verdict EdgeWatch::meet(int signal, const siginfo_t& info, ucontext_t& context) {
  if (obstacle_ != nullptr) return Verdict::not_ours;
  Seat* seat = own_seat();
  if (seat != nullptr) seat->diverts_calls = 0;
  const auto address = reinterpret_cast<std::uintptr_t>(info.si_addr);
  if (signal == SIGSEGV && info.si_code == kKeyFault && is_in_zone(address)) {
    set_rights(context, true);
    if (seat == nullptr || !is_on_) return Verdict::sound;
    seat->faulted = now();
    step(context);
    return is_stray(address, context) ? Verdict::stray : Verdict::sound;
  }
  if (seat == nullptr) return Verdict::not_ours;
  if (signal == SIGTRAP && info.si_code == kSingleStep) {
    time_step(*seat);
    context.uc_mcontext.gregs[REG_EFL] &= ~kTrapFlag;
    if (is_on_) set_rights(context, false);
    seat->diverts_calls = is_on_ ? 1 : 0;
    return Verdict::sound;
  }
  if (signal != SIGSYS || info.si_code != kDivertedCall) return Verdict::not_ours;
  constexpr greg_t kCallBytes = 2;
  context.uc_mcontext.gregs[REG_RIP] -= kCallBytes;
  context.uc_mcontext.gregs[REG_RAX] = info.si_syscall;
  set_rights(context, true);
  if (is_on_ && is_plain_call(info.si_syscall)) {
    step(context);
  } else {
    stop();
  }
  return Verdict::sound;
}

#else

EdgeWatch::EdgeWatch(int key, const SignalTaker& taker)
    : key_(key), taker_(taker), obstacle_("that takes an x86-64 processor") {}
bool EdgeWatch::start(const std::vector<Edge>& /*edges*/, std::uint64_t /*most_steps*/) {
  return false;
}
void EdgeWatch::join() {}
void EdgeWatch::leave() {}
void EdgeWatch::stop() {}
EdgeWatch::Verdict EdgeWatch::meet(int /*signal*/, const siginfo_t& /*info*/,
                                   ucontext_t& /*context*/) {
  return Verdict::not_ours;
}

#endif

}  // namespace kp::check
