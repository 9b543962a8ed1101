// Every process of a job inherits this library, so it needs nothing but the C library. Until the
// checker arrives it only passes calls on.
#include <malloc.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "guarded_blocks.hpp"
#include "runtime/kokkos/allocation_record.hpp"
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
/// The tools allocate too, before the checker hears of a block.
[[gnu::tls_model("initial-exec")]] thread_local std::array<LatestCall, 32> g_latest_calls;
[[gnu::tls_model("initial-exec")]] thread_local std::size_t g_call_count;
[[gnu::tls_model("initial-exec")]] thread_local bool g_is_finding_free;

GuardedBlocks g_blocks;

void learn_caller(std::uintptr_t block, std::uint64_t bytes);

GuardHooks g_guard_hooks{[] { return reinterpret_cast<void*>(*g_malloc); },
                         learn_caller,
                         [](std::uintptr_t address) { return g_blocks.has_used(address); },
                         -1,
                         {nullptr},
                         {false},
                         {false},
                         {0},
                         {0}};

void learn_caller(std::uintptr_t block, std::uint64_t bytes) {
  for (const LatestCall& call : g_latest_calls) {
    if (block - call.pointer > kAligningBytes || call.bytes != bytes) continue;
    g_guard_hooks.caller_start = call.caller;
    g_guard_hooks.caller_bytes = 1;
  }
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

/// Zeroes a block from that byte on. Whole pages are given back instead, so none becomes resident.
void* cleared(void* pointer, std::size_t from = 0) {
  constexpr std::size_t kLargest = 256U << 10U;
  const std::size_t to = g_guard_hooks.clears_new_memory ? malloc_usable_size(pointer) : 0;
  if (from >= to) return pointer;
  const std::uintptr_t start = reinterpret_cast<std::uintptr_t>(pointer) + from;
  const std::uintptr_t end = start + (to - from);
  const std::uintptr_t first_page = rounded_up(start, getpagesize());
  const std::uintptr_t last_page = rounded_down(end, getpagesize());
  const bool is_given_back =
      to - from > kLargest &&
      madvise(pointer_to(first_page), last_page - first_page, MADV_DONTNEED) == 0;
  std::memset(pointer_to(start), 0, (is_given_back ? first_page : end) - start);
  if (is_given_back) std::memset(pointer_to(last_page), 0, end - last_page);
  return pointer;
}

[[gnu::noinline]] void* watched_malloc(std::size_t bytes, std::uintptr_t caller) {
  if (caller - g_guard_hooks.caller_start < g_guard_hooks.caller_bytes && bytes > kAligningBytes) {
    void* const guarded = g_blocks.add(bytes - kAligningBytes, kLeadBytes);
    return guarded != nullptr ? guarded : (*g_malloc)(std::max(bytes, bytes + kCanaryBytes));
  }
  void* const pointer = (*g_malloc)(bytes);
  if (bytes > kHeaderBytes + kAligningBytes) {
    g_latest_calls[g_call_count++ % g_latest_calls.size()] = {
        caller, reinterpret_cast<std::uintptr_t>(pointer), bytes};
  }
  return cleared(pointer);
}

[[gnu::noinline]] void free_in_zone(void* pointer) {
  const auto address = reinterpret_cast<std::uintptr_t>(pointer);
  if (g_blocks.remove(address)) return;
  if (GuardListener* listener = g_guard_hooks.listener) return listener->wrong_free(address);
  (*g_free)(pointer);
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
void* own_realloc(void*, std::size_t) asm("realloc");
void* own_aligned_alloc(std::size_t, std::size_t) asm("aligned_alloc");
int own_posix_memalign(void**, std::size_t, std::size_t) asm("posix_memalign");
#pragma GCC visibility pop

GuardHooks* guard_hooks() { return &g_guard_hooks; }

void* own_malloc(std::size_t bytes) {
  if (!g_guard_hooks.is_guarding) return (*g_malloc)(bytes);
  return watched_malloc(bytes, reinterpret_cast<std::uintptr_t>(__builtin_return_address(0)));
}

void own_free(void* pointer) {
  const auto address = reinterpret_cast<std::uintptr_t>(pointer);
  if (g_blocks.has_used(address)) return free_in_zone(pointer);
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
    if (void* guarded = g_blocks.add(bytes, 0)) return guarded;
    bytes = std::max(bytes, bytes + kCanaryBytes);
  }
  // A C++ library that came with a plugin is not among those that follow this one.
  return *next != nullptr ? (*next)(bytes, alignment, nothrow)
                          : aligned_alloc(alignment, rounded_up(std::max(bytes, 1UL), alignment));
}

void* own_realloc(void* pointer, std::size_t bytes) {
  static Next<decltype(&own_realloc)> next{"realloc"};
  if (!g_guard_hooks.clears_new_memory) return (*next)(pointer, bytes);
  const std::size_t kept = malloc_usable_size(pointer);
  return cleared((*next)(pointer, bytes), kept);
}

void* own_aligned_alloc(std::size_t alignment, std::size_t bytes) {
  static Next<decltype(&own_aligned_alloc)> next{"aligned_alloc"};
  if (!g_guard_hooks.clears_new_memory) return (*next)(alignment, bytes);
  return cleared((*next)(alignment, bytes));
}

int own_posix_memalign(void** pointer, std::size_t alignment, std::size_t bytes) {
  static Next<decltype(&own_posix_memalign)> next{"posix_memalign"};
  if (!g_guard_hooks.clears_new_memory) return (*next)(pointer, alignment, bytes);
  const int error = (*next)(pointer, alignment, bytes);
  if (error == 0) cleared(*pointer);
  return error;
}

int own_mprotect(void* start, std::size_t bytes, int rights) {
  GuardListener* listener = g_guard_hooks.listener;
  if (listener != nullptr && (rights & PROT_WRITE) == 0)
    listener->protecting(reinterpret_cast<std::uintptr_t>(start), bytes);
  return (*g_mprotect)(start, bytes, rights);
}

}  // namespace kp::check
