#include <iostream>

#include "support/testing.hpp"

namespace kp::test {
namespace {

Job stack() { return Job("kp_space_time_stack.so"); }

void hundred_milliseconds(StandIn& kokkos) {
  kokkos.push("A");
  kokkos.allocate("a", 0x200, 3072);
  kokkos.push("B");
  for (int i = 0; i < 2; ++i) kokkos.kernel("sum", 20, Kind::parallel_reduce);
  pass(10);
  kokkos.pop();
  kokkos.push("C");
  kokkos.allocate("c", 0x100, 1024);
  kokkos.begin_copy("c", "Cuda", "a", "Host", 1024);
  kokkos.kernel("nested", 5);
  kokkos.kernel("wait", 15, Kind::fence);
  kokkos.raw.end_deep_copy();
  kokkos.free("c", 0x100, 1024);
  kokkos.pop();
  pass(10);
  kokkos.pop();
  kokkos.allocate("late", 0x300, 1024);
  pass(20);
}

TEST(StackReport, HasBothTreesAndWhatWasLiveAtThePeak) {
  const Outcome run = stack().play(hundred_milliseconds);
  ASSERT_TRUE(is_clean(run));
  EXPECT_THAT(run.out, StartsWith(R"(
BEGIN KOKKOS PROFILING REPORT:
TOTAL TIME: 0.1 seconds
TOP-DOWN TIME TREE:
<average time> <percent of total time> <percent time in Kokkos> <percent MPI imbalance> <remainder> <kernels per second> <number of calls> <name> [type]
===================
|-> 8.00e-02 sec 80.0% 75.0% 0.0% 12.5% 5.00e+01 1 A [region]
    |-> 5.00e-02 sec 50.0% 80.0% 0.0% 20.0% 4.00e+01 1 B [region]
    |   |-> 4.00e-02 sec 40.0% 100.0% 0.0% ------ 2 sum [reduce]
    |-> 2.00e-02 sec 20.0% 100.0% 0.0% 0.0% 1.00e+02 1 C [region]
        |-> 2.00e-02 sec 20.0% 100.0% 0.0% ------ 1 "c"="a" (CUDA->HOST) [copy]
            |-> 5.00e-03 sec 5.0% 100.0% 0.0% ------ 1 nested [for]

BOTTOM-UP TIME TREE:
<average time> <percent of total time> <percent time in Kokkos> <percent MPI imbalance> <number of calls> <name> [type]
===================
|-> 4.00e-02 sec 40.0% 100.0% 0.0% ------ 2 sum [reduce]
|   |-> 4.00e-02 sec 40.0% 100.0% 0.0% 0.0% 0.00e+00 2 B [region]
|       |-> 4.00e-02 sec 40.0% 100.0% 0.0% 0.0% 0.00e+00 2 A [region]
|-> 1.50e-02 sec 15.0% 100.0% 0.0% ------ 1 "c"="a" (CUDA->HOST) [copy]
)"));
  EXPECT_THAT(run.out, HasSubstr(R"(
KOKKOS HOST SPACE:
===================
MAX MEMORY ALLOCATED: 4.0 kB
ALLOCATIONS AT TIME OF HIGH WATER MARK:
  75.0% A/a
  25.0% A/C/c

KOKKOS CUDA SPACE:
===================
MAX MEMORY ALLOCATED: 0.0 kB
ALLOCATIONS AT TIME OF HIGH WATER MARK:

KOKKOS HIP SPACE:
)"));
  EXPECT_THAT(run.out, ContainsRegex("consumption: [0-9]+ kB\n\nEND KOKKOS PROFILING REPORT.\n$"));
}

TEST(StackReport, IsTheSameWithAProfileAndInAChain) {
  const auto report = [](const Job& job) {
    const std::string out = job.play(hundred_milliseconds).out;
    const std::size_t start = out.find("BEGIN");
    return out.substr(start, out.find("Host process") - start);
  };
  EXPECT_EQ(report(stack().with_profile()), report(stack()));
  EXPECT_EQ(report(Job("kp_kernel_logger.so;kp_space_time_stack.so")), report(stack()));
}

TEST(StackReport, ARealProgramGivesReadableNames) {
  const Outcome run = stack().run_kokkos("tour", {"--kokkos-tools-args=0"});
  ASSERT_TRUE(is_clean(run));
  EXPECT_THAT(
      tree_shape(run.out),
      ::testing::IsSupersetOf({"1 setup [region]", "  1 fill [for]",
                               R"(  1 "b"="a" (HOST->HOST) [copy])", "  3 step [region]",
                               "    3 Scale [for]", "  1 Shift/Tag [for]", "  1 prefix [scan]"}));
  EXPECT_THAT(run.out, AllOf(HasSubstr("% setup/a\n"), HasSubstr("% setup/b\n"),
                             HasSubstr("% solve/tmp\n")));
}

TEST(StackReport, TheThresholdHidesSmallNodes) {
  EXPECT_THAT(tree_shape(stack().with_arguments({"30"}).play(hundred_milliseconds).out),
              ElementsAre("1 A [region]", "  1 B [region]", "    2 sum [reduce]"));
  EXPECT_THAT(tree_shape(stack().run_kokkos("tour", {"--kokkos-tools-args=100"}).out), IsEmpty());
  if (!kokkos_is_at_least(3, 7)) return;
  EXPECT_THAT(tree_shape(stack().set("KOKKOS_TOOLS_ARGS", "100").run_kokkos("tour").out),
              IsEmpty());
  EXPECT_TRUE(warns_once(stack().set("KOKKOS_TOOLS_ARGS", "abc").run_kokkos("tour"), {"\"abc\""}));
}

TEST(StackReport, ARegionAndAKernelWithOneLabelStayApart) {
  const Outcome run = stack().play([](StandIn& kokkos) {
    kokkos.kernel("f", 2);
    kokkos.push("f");
    pass(1);
    kokkos.pop();
  });
  EXPECT_THAT(tree_shape(run.out), ElementsAre("1 f [for]", "1 f [region]"));
}

TEST(StackReport, FamiliesShareAHeadingAndOtherSpacesGetTheirOwn) {
  const Outcome run = stack().play([](StandIn& kokkos) {
    kokkos.allocate("device", 0x100, 1024, "Cuda");
    kokkos.allocate("pinned", 0x200, 2048, "CudaHostPinned");
    kokkos.free("pinned", 0x200, 2048, "CudaHostPinned");
    kokkos.allocate("more", 0x300, 1024, "Cuda");
    kokkos.allocate("sycl", 0x100, 4096, "SYCLDeviceUSM");
    kokkos.allocate("odd", 0x100, 8192, "Invented");
  });
  EXPECT_EQ(replaced(joined(lines_with(run.out, " SPACE:"), ""), "KOKKOS | SPACE", ""),
            "HOST:CUDA:HIP:SYCL:OpenMPTarget:CudaHostPinned:Invented:");
  EXPECT_EQ(replaced(joined(lines_with(run.out, "MAX MEMORY"), ""), "[A-Z ]+:| kB", ""),
            " 0.0 3.0 0.0 4.0 0.0 2.0 8.0");
}

TEST(StackReport, GoesThroughCoutWhateverItsFlags) {
  const Outcome run = stack().play([](StandIn& kokkos) {
    kokkos.kernel("k");
    std::ostringstream captured;
    std::streambuf* before = std::cout.rdbuf(captured.rdbuf());
    std::cout.width(9000);
    kokkos.finalize();
    require(std::cout.width() == 9000, "the width is untouched");
    std::cout.rdbuf(before);
    std::fputs(captured.str().c_str(), stderr);
  });
  EXPECT_EQ(run.out, "");
  EXPECT_THAT(run.err,
              AllOf(StartsWith("\nBEGIN"), HasSubstr("Host process"), EndsWith("REPORT.\n")));
}

TEST(StackReport, ExportedJsonIsStrictAndReplacesTheReport) {
  const std::string label = "quote\" backslash\\ newline\n";
  const Outcome run = stack().set("KOKKOS_PROFILE_EXPORT_JSON", "").play([&](StandIn& kokkos) {
    kokkos.push(label);
    kokkos.begin_copy("v", "Host", "Scalar", "Host", 8);
    kokkos.kernel("Kokkos::ViewFill-1D", 3);
    kokkos.raw.end_deep_copy();
    kokkos.pop();
    pass(1);
  });
  EXPECT_EQ(run.out, "");
  const Json nodes = Json::parse(run.file("noname.json"))["space-time-stack-data"];
  ASSERT_THAT(nodes, SizeIs(3));
  EXPECT_EQ(nodes[0]["name"], label);
  EXPECT_EQ(nodes[0]["percent"], 75);
  EXPECT_EQ(nodes[0]["percent-kokkos"], 100);
  EXPECT_EQ(nodes[1]["parent-id"], nodes[0]["id"]);
  EXPECT_EQ(nodes[1]["kernel-type"], "copy");
  EXPECT_EQ(nodes[1]["remainder"], "N/A");
}

}  // namespace
}  // namespace kp::test
