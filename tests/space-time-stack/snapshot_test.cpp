// Snapshots in scenarios that need the stand-in; query_test.cpp has those with a real Kokkos.
#include <iostream>

#include "kp_space_time_stack.hpp"
#include "support/testing.hpp"

namespace kp::test {
namespace {

using KokkosTools::SpaceTimeStack::State;

TEST(Snapshot, WithNoToolItIsEmptyAndSaysSo) {
  const Outcome run = Job("kp_memory_usage.so").play([](StandIn& kokkos) {
    kokkos.kernel("k");
    const State state = State::get();
    require(!state.is_available() && state.root().children.empty(), "it is empty");
    std::cout << state;
  });
  EXPECT_TRUE(is_clean(run));
  EXPECT_THAT(run.out, HasSubstr("space-time-stack is not running"));
}

TEST(Snapshot, WorksWhereverTheToolIs) {
  const std::string behind_wrapper =
      "kp_chain.so;" + test_file("libwrapping_tool.so;") + library("kp_space_time_stack.so");
  for (const std::string& list : {std::string("kp_memory_usage.so;kp_space_time_stack.so"),
                                  std::string("libkokkostools.so"), behind_wrapper}) {
    EXPECT_TRUE(
        is_clean(Job(list).set("KOKKOS_TOOLS_SELECT", "space-time-stack").play([](StandIn& kokkos) {
          kokkos.kernel("k");
          require(State::get().find("k") != nullptr, "the kernel is there");
          kokkos.finalize();
          require(!State::get().is_available(), "nothing is left after finalize");
        })))
        << list;
  }
}

TEST(Snapshot, ADifferenceTimesOneIterationWithItsOpenFrames) {
  const Outcome run =
      Job("kp_space_time_stack.so").set("KOKKOS_TOOLS_STACK_REPORT", "0").play([](StandIn& kokkos) {
        kokkos.push("open");
        kokkos.kernel("warm-up", 50);
        kokkos.kernel("k", 9);
        const State before = State::get();
        kokkos.kernel("k", 2);
        kokkos.allocate("v", 0x100, 64);
        pass(1);
        std::cout << std::hex << State::get() - before;
        kokkos.pop();
      });
  EXPECT_EQ(run.out, R"(   total (s)     self (s)      calls  name
    0.003000     0.001000          0  open [region]
    0.002000     0.002000          1    k [for]
Host: 64 bytes live, 64 at the peak
)");
}

TEST(Snapshot, IsConsistentWhileEightThreadsLaunchKernels) {
  const Outcome run =
      Job("kp_space_time_stack.so").with_real_clock().with_profile().play([](StandIn& kokkos) {
        std::atomic<int> snapshots{0};
        std::atomic<long> launched{0};
        on_threads(9, [&](int thread) {
          for (std::uintptr_t at = 0x100 * static_cast<std::uintptr_t>(thread);
               thread > 0 && snapshots < 100; ++launched) {
            kokkos.push("r");
            kokkos.allocate("v", at, 8);
            kokkos.kernel("k");
            kokkos.free("v", at, 8);
            kokkos.pop();
          }
          while (thread == 0 && snapshots < 100) {
            const State state = State::get();
            const auto* kernel = state.find("r/k");
            if (kernel == nullptr) continue;
            const std::int64_t ahead = kernel->parent->number_of_calls - kernel->number_of_calls;
            require(ahead >= 0 && ahead <= 8, "each thread is at most one region ahead");
            require(kernel->total_runtime <= kernel->parent->total_runtime, "children fit");
            require(state.getLiveAllocs("Host").total_size <= 64, "one block for each thread");
            ++snapshots;
          }
        });
        require(State::get().find("r/k")->number_of_calls == launched, "no launch is lost");
      });
  EXPECT_TRUE(is_clean(run));
}

}  // namespace
}  // namespace kp::test
