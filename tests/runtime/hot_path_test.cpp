// A program of its own, because it replaces operator new for the tools that it loads.
#include <atomic>
#include <cstdlib>

#include "support/job.hpp"

namespace {

std::atomic<std::size_t> g_allocations{0};

}  // namespace

void* operator new(std::size_t size) {
  ++g_allocations;
  return std::malloc(size);
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/) noexcept {
  std::free(memory);
}

int main() {
  using kp::test::require;
  const kp::test::Outcome run =
      kp::test::Job(
          "kp_space_time_stack.so;kp_memory_usage.so;kp_flight_recorder.so;kp_chrome_tracing.so;"
          "kp_sampler.so;kp_kernel_timer.so")
          .play([](kp::test::StandIn& kokkos) {
            const std::vector<std::string> labels{"a label too long for a string's own buffer", "b",
                                                  "c"};
            const auto allocations_after = [&](std::size_t rounds) {
              for (std::size_t i = 0; i < rounds; ++i) {
                kokkos.push(labels[i % 2]);
                kokkos.kernel(labels[i * i % 7 % 3]);
                kokkos.pop();
              }
              return g_allocations.load();
            };
            const std::size_t at_start = g_allocations;
            const std::size_t warm = allocations_after(1000);
            const std::size_t at_end = allocations_after(10000);
            require(warm > at_start, "the tools' allocations are seen");
            require(at_end == warm, "a known kernel or region allocates nothing");
            require(kp::test::StandIn::fences() == 0, "nothing is fenced");
          });
  std::fputs(run.err.c_str(), stderr);
  return run.status;
}
