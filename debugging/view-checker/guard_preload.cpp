// Every process of a job inherits this library, so it needs nothing but the C library. Until the
// checker arrives it only passes calls on.
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "guarded_blocks.hpp"
#include "patterns.hpp"
#include "support/process-preload/next.hpp"

namespace kp::check {
namespace {

Next<void* (*)(std::size_t)> g_malloc{"malloc"};
Next<void (*)(void*)> g_free{"free"};
Next<int (*)(void*, std::size_t, int)> g_mprotect{"mprotect"};

struct LatestCall {
  std::uintptr_t caller;
  std::uintptr_t pointer;
  std::size_t bytes;
};
[[gnu::tls_model("initial-exec")]] thread_local LatestCall g_latest_call;
[[gnu::tls_model("initial-exec")]] thread_local bool g_is_finding_free;

void learn_caller(std::uintptr_t block, std::uint64_t bytes);

GuardHooks g_guard_hooks{[] { return reinterpret_cast<void*>(*g_malloc); },
                         learn_caller,
                         -1,
                         {nullptr},
                         {false},
                         {0},
                         {0},
                         {kZoneStart}};
GuardedBlocks g_blocks;

void learn_caller(std::uintptr_t block, std::uint64_t bytes) {
  if (block - g_latest_call.pointer > kAligningBytes || g_latest_call.bytes != bytes) return;
  g_guard_hooks.caller_start = g_latest_call.caller;
  g_guard_hooks.caller_bytes = 1;
}

[[gnu::constructor]] void prepare() {
  const int saved = errno;
  *g_free, *g_mprotect;
#ifdef __x86_64__
  constexpr long kAllocateKey = 330;  // Older headers lack its name.
  g_guard_hooks.key = static_cast<int>(syscall(kAllocateKey, 0, 0));
#endif
  pthread_atfork(nullptr, nullptr, [] {
    g_guard_hooks.is_guarding = false;
    g_guard_hooks.listener = nullptr;
    g_blocks.unlock();  // Its holder has not come along.
  });
  errno = saved;
}

[[gnu::noinline]] void* watched_malloc(std::size_t bytes, std::uintptr_t caller) {
  if (caller - g_guard_hooks.caller_start < g_guard_hooks.caller_bytes && bytes > kAligningBytes) {
    void* const guarded =
        g_blocks.add(bytes - kAligningBytes, kLeadBytes, g_guard_hooks.used_until);
    return guarded != nullptr ? guarded : (*g_malloc)(std::max(bytes, bytes + kCanaryBytes));
  }
  void* const pointer = (*g_malloc)(bytes);
  g_latest_call = {caller, reinterpret_cast<std::uintptr_t>(pointer), bytes};
  return pointer;
}

[[gnu::noinline]] void free_in_zone(void* pointer) {
  const auto address = reinterpret_cast<std::uintptr_t>(pointer);
  if (g_blocks.remove(address)) return;
  if (GuardListener* listener = g_guard_hooks.listener) return listener->wrong_free(address);
  (*g_free)(pointer);
}

/// The C library's `fmin` and `fmax` pass over a quiet NaN, but return a signalling one.
template <class Number>
Number with_quiet_mark(Number number) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &number, sizeof(number));
  const bool is_mark =
      sizeof(number) == 8 ? Mark::is_high_half(high_half(bits)) : Mark::is_float(low_half(bits));
  return is_mark ? static_cast<Number>(__builtin_nan("")) : number;
}

}  // namespace

// The C library's headers declare these names with other attributes in each release, so ours differ
// and only the symbols agree.
#pragma GCC visibility push(default)
GuardHooks* guard_hooks() asm("kp_guard_hooks_v1");
void* own_malloc(std::size_t) asm("malloc");
void own_free(void*) asm("free");
/// `operator new(size_t, align_val_t, const nothrow_t&)`, which Kokkos calls from release 4 on.
void* own_new(std::size_t, std::size_t, const void*) asm("_ZnwmSt11align_val_tRKSt9nothrow_t");
int own_mprotect(void*, std::size_t, int) asm("mprotect");

// NOLINTBEGIN(bugprone-macro-parentheses)
#define KP_PASS_OVER_MARKS(Number, name)                             \
  Number own_##name(Number, Number) asm(#name);                      \
  Number own_##name(Number first, Number second) {                   \
    static Next<Number (*)(Number, Number)> next{#name};             \
    return (*next)(with_quiet_mark(first), with_quiet_mark(second)); \
  }
// NOLINTEND(bugprone-macro-parentheses)
KP_PASS_OVER_MARKS(double, fmin)
KP_PASS_OVER_MARKS(double, fmax)
KP_PASS_OVER_MARKS(float, fminf)
KP_PASS_OVER_MARKS(float, fmaxf)
#pragma GCC visibility pop

GuardHooks* guard_hooks() { return &g_guard_hooks; }

void* own_malloc(std::size_t bytes) {
  if (!g_guard_hooks.is_guarding) return (*g_malloc)(bytes);
  return watched_malloc(bytes, reinterpret_cast<std::uintptr_t>(__builtin_return_address(0)));
}

void own_free(void* pointer) {
  const auto address = reinterpret_cast<std::uintptr_t>(pointer);
  if (is_in_zone(address) && address < g_guard_hooks.used_until) return free_in_zone(pointer);
  if (g_free.known == nullptr) {
    if (std::exchange(g_is_finding_free, true)) return;  // `dlsym` may free an old message.
    *g_free;
    g_is_finding_free = false;
  }
  (*g_free)(pointer);
}

void* own_new(std::size_t bytes, std::size_t alignment, const void* nothrow) {
  static Next<decltype(&own_new)> next{"_ZnwmSt11align_val_tRKSt9nothrow_t"};
  if (g_guard_hooks.is_guarding && alignment == kBlockAlignment) {
    if (void* guarded = g_blocks.add(bytes, 0, g_guard_hooks.used_until)) return guarded;
    bytes = std::max(bytes, bytes + kCanaryBytes);
  }
  // A C++ library that came with a plugin is not among those that follow this one.
  return *next != nullptr ? (*next)(bytes, alignment, nothrow)
                          : aligned_alloc(alignment, rounded_up(std::max(bytes, 1UL), alignment));
}

int own_mprotect(void* start, std::size_t bytes, int rights) {
  GuardListener* listener = g_guard_hooks.listener;
  if (listener != nullptr && (rights & PROT_WRITE) == 0)
    listener->protecting(reinterpret_cast<std::uintptr_t>(start), bytes);
  return (*g_mprotect)(start, bytes, rights);
}

}  // namespace kp::check
