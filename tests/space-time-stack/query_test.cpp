// A real Kokkos program that asserts on the tool's state before Kokkos::finalize.
#include <gtest/gtest.h>

#include <Kokkos_Core.hpp>
#include <thread>

#include "kp_space_time_stack.hpp"

namespace {

using Kokkos::Profiling::popRegion;
using Kokkos::Profiling::pushRegion;
using KokkosTools::SpaceTimeStack::StackKind;
using KokkosTools::SpaceTimeStack::State;
using Vector = Kokkos::View<double*, Kokkos::HostSpace>;

struct Nothing {
  KOKKOS_FUNCTION void operator()(int /*i*/) const {}
};

TEST(Query, KnowsTheCurrentFrameOfEachThread) {
  pushRegion("outer");
  pushRegion("a/b");
  const State state = State::get();
  std::string elsewhere = "unset";
  std::thread([&] { elsewhere = State::get().getCurrentStackFrame().get_full_name(); }).join();
  popRegion();
  popRegion();

  ASSERT_TRUE(state.is_available());
  EXPECT_EQ(state.getCurrentStackFrame().get_full_name(), "outer/a/b");
  EXPECT_EQ(state.find("outer/a/b"), &state.getCurrentStackFrame());
  EXPECT_EQ(state.find("outer/a"), nullptr);
  EXPECT_GT(state.getCurrentStackFrame().total_runtime, 0);
  EXPECT_EQ(elsewhere, "");
}

TEST(Query, CountsCallsAndOrdersChildrenByKind) {
  const State before = State::get();
  pushRegion("loop");
  pushRegion("step");
  popRegion();
  for (int i = 0; i < 5; ++i) Kokkos::parallel_for("step", 1, Nothing{});
  popRegion();
  const State state = State::get() - before;

  ASSERT_NE(state.find("loop"), nullptr);
  ASSERT_EQ(state.find("loop")->children.size(), 2);
  EXPECT_EQ(state.find("loop")->children[0]->kind, StackKind::FOR);
  EXPECT_EQ(state.find("loop/step", StackKind::FOR)->number_of_calls, 5);
  EXPECT_EQ(state.find("loop/step", StackKind::REGION)->number_of_calls, 1);
}

TEST(Query, KnowsMemoryAndCopies) {
  pushRegion("memory");
  const Vector kept("kept", 1 << 20);
  Kokkos::deep_copy(Vector("gone", 1 << 20), kept);
  popRegion();
  const State state = State::get();

  const auto host =
      KokkosTools::SpaceTimeStack::get_space(Kokkos::Profiling::make_space_handle("Host"));
  const auto& peak = state.getHighWaterMemAllocs(host);
  EXPECT_EQ(peak.total_size - state.getLiveAllocs(host).total_size, 8 << 20);
  EXPECT_EQ(peak.alloc_set.at(1).size, 8 << 20);
  EXPECT_EQ(peak.alloc_set.at(1).frame, state.find("memory"));
  EXPECT_EQ(state.getLiveAllocs(host).alloc_set.at(0).name, "kept");
  ASSERT_EQ(state.copies().size(), 1);
  EXPECT_EQ(state.copies()[0]->copy.destination, "gone");
  EXPECT_EQ(state.copies()[0]->copy.bytes, 8 << 20);
}

}  // namespace

int main(int argc, char** argv) {
  ::testing::InitGoogleTest(&argc, argv);
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return RUN_ALL_TESTS();
}
