#include "support/testing.hpp"

namespace kp::test {
namespace {

int fences_for(const Job& job, std::uint32_t device, int kernels = 10) {
  const Outcome run = job.play([&](StandIn& kokkos) {
    for (int i = 0; i < kernels; ++i) kokkos.kernel("k", 1, Kind::parallel_for, device);
    std::fprintf(stderr, "%d", StandIn::fences());
  });
  return std::stoi(run.err);
}

TEST(Fences, HostBackEndsGetNone) {
  const Job job("kp_space_time_stack.so;kp_kernel_logger.so;" + test_file("libthird_party_a.so"));
  for (const std::uint32_t device : {kSerial, kOpenMp, 0x06000001U})
    EXPECT_EQ(fences_for(job, device), 0);
}

TEST(Fences, AGpuGetsOnePairPerKernelHoweverManyToolsNeedIt) {
  EXPECT_EQ(fences_for(Job("kp_space_time_stack.so;kp_kernel_logger.so"), kCuda), 20);
}

TEST(Fences, ToolsThatIgnoreKernelsAskForNone) {
  EXPECT_EQ(fences_for(Job("kp_memory_usage.so"), kCuda), 0);
}

TEST(Fences, OnlySampledKernelsAreFenced) {
  const Job job("kp_sampler.so;kp_space_time_stack.so");
  EXPECT_EQ(fences_for(Job(job).set("KOKKOS_TOOLS_SAMPLER_SKIP", "99"), kCuda, 1000), 20);
  EXPECT_THAT(fences_for(Job(job).set("KOKKOS_TOOLS_SAMPLER_EVERY", "100"), kCuda, 1000),
              AllOf(Ge(22), Le(24)));
}

TEST(Fences, AThirdPartyToolIsFencedUnlessItDeclines) {
  Job job("kp_chain.so;" + test_file("libthird_party_a.so"));
  EXPECT_EQ(fences_for(job, kCuda), 20);
  EXPECT_EQ(fences_for(job.set("THIRD_PARTY_DECLINES_FENCES", "1"), kCuda), 0);
}

TEST(Fences, MetadataAndMemorySpacesRevealAGpu) {
  for (const auto& [name, fences] : std::map<std::string, int>{
           {"N6Kokkos4CudaE", 20}, {"OpenMPTarget", 20}, {"N6Kokkos6OpenMPE", 0}}) {
    StandIn::Options options;
    options.default_device = name;
    EXPECT_EQ(fences_for(Job("kp_space_time_stack.so").with_options(options), kSerial), fences)
        << name;
  }
  EXPECT_TRUE(is_clean(Job("kp_space_time_stack.so").play([](StandIn& kokkos) {
    kokkos.allocate("v", 0x100, 8, "HIPManaged");
    kokkos.push("r");
    kokkos.pop();
    require(StandIn::fences() == 2, "the region is fenced");
  })));
}

TEST(Fences, TheSettingForcesEitherChoiceAndTheReportSaysSo) {
  Job job("kp_space_time_stack.so");
  EXPECT_EQ(fences_for(job.set("KOKKOS_TOOLS_GLOBALFENCES", "2"), kSerial), 20);
  EXPECT_EQ(fences_for(job.set("KOKKOS_TOOLS_GLOBALFENCES", "Off"), kCuda), 0);
  const auto gpu_kernel = [](StandIn& kokkos) { kokkos.kernel("k", 1, Kind::parallel_for, kCuda); };
  const Outcome unfenced = job.with_profile().play(gpu_kernel);
  EXPECT_THAT(unfenced.out, HasSubstr("UNFENCED"));
  EXPECT_EQ(profile_of(unfenced)["run"]["timing"], "unfenced");
  const Outcome fenced = job.set("KOKKOS_TOOLS_GLOBALFENCES", "").play(gpu_kernel);
  EXPECT_THAT(fenced.out, Not(HasSubstr("UNFENCED")));
  EXPECT_EQ(profile_of(fenced)["run"]["timing"], "fenced");
}

TEST(Fences, ThoseMadeForToolsReachNoTool) {
  const Outcome run = Job("kp_kernel_logger.so").play([](StandIn& kokkos) {
    kokkos.kernel("k", 1, Kind::parallel_for, kCuda);
    kokkos.kernel("x: Kokkos Profile Tool Fence", 1, Kind::fence);
    kokkos.kernel("mine", 1, Kind::fence);
  });
  EXPECT_THAT(lines_with(run.out, "Executing fence"), ElementsAre(EndsWith("identifier 1")));
}

}  // namespace
}  // namespace kp::test
