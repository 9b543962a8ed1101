// Launches from one function on the thread's stack and then in a fiber, with frames of two sizes.
#include <alloca.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <cstdio>

#include "planted.hpp"

namespace {

constexpr std::size_t kFiberBytes = 128 << 10;

[[gnu::noinline]] void launch_below(std::size_t bytes) {
  void* scratch = alloca(bytes);
  Kokkos::parallel_for("varying", OneItem(0, 1), Nothing{});  // [varying]
  asm volatile("" : : "r"(scratch) : "memory");
}

void run_fiber() {
  for (int launch = 0; launch < 100; ++launch) launch_below(16);
}

}  // namespace

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  launch_below(kFiberBytes / 2);
  // Nothing on either side of the fiber's stack can be read.
  void* area = mmap(nullptr, 3 * kFiberBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ucontext_t caller{};
  ucontext_t fiber{};
  getcontext(&fiber);
  fiber.uc_stack.ss_sp = static_cast<char*>(area) + kFiberBytes;
  fiber.uc_stack.ss_size = kFiberBytes;
  fiber.uc_link = &caller;
  mprotect(fiber.uc_stack.ss_sp, kFiberBytes, PROT_READ | PROT_WRITE);
  makecontext(&fiber, run_fiber, 0);
  swapcontext(&caller, &fiber);
  std::puts("back");
} catch (const std::exception&) {
  return 1;
}
