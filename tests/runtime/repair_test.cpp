#include <thread>

#include "runtime/kokkos/names.hpp"
#include "support/testing.hpp"

namespace kp::test {
namespace {

Outcome play(const Scenario& scenario) {
  return Job("kp_space_time_stack.so").with_profile().play(scenario);
}

TEST(Repair, AnExtraPopNamesTheLatestRegion) {
  const Outcome run = play([](StandIn& kokkos) {
    kokkos.push("A");
    pass(2);
    for (int i = 0; i < 3; ++i) kokkos.pop();
    kokkos.kernel("k");
  });
  EXPECT_TRUE(warns_once(run, {"popRegion", "\"A\""}));
  EXPECT_THAT(tree_shape(run.out), ElementsAre("1 A [region]", "1 k [for]"));
  EXPECT_EQ(profile_of(run)["run"]["warnings"][0]["count"], 2);
}

TEST(Repair, ARegionLeftOpenIsClosedAndFlagged) {
  const Outcome run = play([](StandIn& kokkos) {
    kokkos.push("A");
    kokkos.kernel("k");
  });
  EXPECT_TRUE(warns_once(run, {"\"A\"", "finalize"}));
  EXPECT_THAT(tree_shape(run.out), ElementsAre("1 A [region] (unfinished)", "  1 k [for]"));
}

TEST(Repair, KernelsThatEndOutOfOrderAreBothCounted) {
  const Outcome run = play([](StandIn& kokkos) {
    const std::uint64_t first = kokkos.begin("first");
    const std::uint64_t second = kokkos.begin("second");
    pass(2);
    kokkos.end(first);
    kokkos.end(second);
    kokkos.kernel("third");
  });
  EXPECT_TRUE(warns_once(run, {"\"second\""}));
  EXPECT_THAT(tree_shape(run.out),
              ElementsAre("1 first [for]", "  1 second [for] (unfinished)", "1 third [for]"));
}

TEST(Repair, ARegionThatOutlivesItsKernelKeepsItsOwnPop) {
  const Outcome run = play([](StandIn& kokkos) {
    kokkos.push("outer");
    const std::uint64_t kernel = kokkos.begin("k");
    kokkos.push("inner");
    kokkos.end(kernel);
    kokkos.pop();
    kokkos.kernel("later");
    kokkos.pop();
  });
  EXPECT_TRUE(warns_once(run, {"\"inner\""}));
  EXPECT_EQ(node_at(profile_of(run), {"outer", "later"})["calls"], 1);
}

TEST(Repair, ACopyThatThrewEndsWithItsRegionAndMovedNothing) {
  const Outcome run =
      Job("kp_space_time_stack.so;kp_memory_usage.so").with_profile().run_kokkos("throwing");
  EXPECT_TRUE(warns_once(run, {"\"long\"", "\"attempt\""}));
  EXPECT_EQ(node_at(profile_of(run), {"afterwards"})["calls"], 1);
  EXPECT_THAT(run.file("-Host.memspace_transfers"), HasSubstr("Host Host 0.0"));
}

TEST(Repair, AnUnknownFreeIsCountedButKokkosScratchIsExpected) {
  const Outcome run = play([](StandIn& kokkos) {
    kokkos.allocate("v", 0x100, 1024);
    kokkos.free("Kokkos::OpenMP::scratch_mem", 0x200, 64);
    kokkos.free("stranger", 0x300, 64);
    kokkos.free("stranger", 0x400, 64);
  });
  EXPECT_TRUE(warns_once(run, {"\"stranger\"", "Host"}));
  const Json host = profile_of(run)["spaces"][0];
  EXPECT_EQ(host["unknown_frees"], 2);
  EXPECT_EQ(host["unfreed"][0]["bytes"], 1024);
}

TEST(Repair, AnAddressAllocatedTwiceCountsOnce) {
  const Outcome run = play([](StandIn& kokkos) {
    kokkos.allocate("old", 0x100, 1024);
    kokkos.allocate("new", 0x100, 2048);
  });
  EXPECT_TRUE(warns_once(run, {"\"new\""}));
  EXPECT_EQ(profile_of(run)["spaces"][0]["peak"]["bytes"], 2048);
}

TEST(Repair, RegionsAreLastInFirstOutButSectionsMayOverlap) {
  const Outcome run = play([](StandIn& kokkos) {
    const std::uint32_t a = kokkos.create_section("A");
    const std::uint32_t b = kokkos.create_section("B");
    kokkos.push("A");
    kokkos.raw.start_profile_section(a);
    pass(1);
    kokkos.push("B");
    kokkos.raw.start_profile_section(b);
    pass(2);
    kokkos.pop();
    kokkos.raw.stop_profile_section(a);
    pass(4);
    kokkos.pop();
    kokkos.raw.stop_profile_section(b);
    kokkos.raw.stop_profile_section(b);
  });
  EXPECT_TRUE(warns_once(run, {"section \"B\"", "not running"}));
  const Json profile = profile_of(run);
  EXPECT_EQ(node_at(profile, {"A"})["time"], 0.007);
  EXPECT_EQ(node_at(profile, {"A", "B"})["time"], 0.002);
  EXPECT_EQ(item_with(profile["sections"], "name", "A")["time"], 0.003);
  EXPECT_EQ(item_with(profile["sections"], "name", "B")["time"], 0.006);
}

TEST(Repair, AThreadThatEndsLeavesNothingOpenForTheNext) {
  const Outcome run = play([](StandIn& kokkos) {
    std::thread([&] { kokkos.push("left open"); }).join();
    std::thread([&] { kokkos.kernel("k"); }).join();
  });
  EXPECT_TRUE(warns_once(run, {"\"left open\"", "thread"}));
  EXPECT_EQ(node_at(profile_of(run), {"k"})["calls"], 1);
}

TEST(Repair, ShortLivedThreadsDoNotPileUp) {
  const Outcome run = play([](StandIn& kokkos) {
    const auto launch_from_new_threads = [&](int count) {
      for (int i = 0; i < count; ++i) std::thread([&] { kokkos.kernel("k"); }).join();
      return heap_bytes();
    };
    const std::size_t before = launch_from_new_threads(10);
    require(launch_from_new_threads(500) < before + 50'000, "memory stays flat");
  });
  EXPECT_TRUE(is_clean(run));
  EXPECT_THAT(tree_shape(run.out), ElementsAre("510 k [for]"));
}

TEST(Repair, LabelsAreKnownByContentNotByAddress) {
  const Outcome run = play([](StandIn& kokkos) {
    std::string label = "a";
    for (const char letter : std::string("abababaac")) {
      label[0] = letter;
      kokkos.kernel(label);
    }
  });
  EXPECT_THAT(tree_shape(run.out), ElementsAre("5 a [for]", "3 b [for]", "1 c [for]"));
}

TEST(Repair, ScratchFromBeforeTheToolsIsFreedInSilence) {
  EXPECT_TRUE(is_clean(Job("kp_space_time_stack.so").run_kokkos("growing-scratch")));
  const Outcome run = Job("kp_space_time_stack.so").with_profile().play([](StandIn& kokkos) {
    kokkos.free("[unlabeled]", 0x100, 64);
  });
  EXPECT_TRUE(is_clean(run));
  EXPECT_EQ(profile_of(run)["spaces"][0]["unknown_frees"], 0);
}

TEST(Labels, OneThatStartsWithADigitIsNoTypeName) {
  for (const char* label : {"2nd", "1D", "2Dx", "3Dxy", "4step", "5point", "2nd/half"})
    EXPECT_EQ(readable_name(label), label);
  EXPECT_EQ(readable_name("4Axpy"), "Axpy");
  EXPECT_EQ(readable_name("11hello_world"), "hello_world");
  EXPECT_EQ(readable_name("1F/3Tag"), "F/Tag");
  EXPECT_EQ(readable_name("1FIdE"), "F<double>");
}

}  // namespace
}  // namespace kp::test
