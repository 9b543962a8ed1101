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

TEST(Fences, NoneIsMadeWhileAHostKernelIsOpen) {
  const auto regions_in_a_kernel = [](StandIn& kokkos) {
    const std::uint64_t id = kokkos.begin("host", Kind::parallel_for, kOpenMp);
    const int before = StandIn::fences();
    const auto work = [&](int) {
      kokkos.push("inner");
      kokkos.pop();
    };
    work(0);
    on_threads(2, work);
    require(StandIn::fences() == before, "Kokkos's mutex is left alone");
    kokkos.end(id);
    work(0);
    require(StandIn::fences() >= before + 2, "fences go on afterwards");
  };
  for (const std::string& tools :
       {std::string("kp_space_time_stack.so"), "kp_chain.so;" + test_file("libthird_party_a.so"),
        std::string("kp_memory_events.so")}) {
    Job job = Job(tools).with_options({{}, 20240906, "Cuda"});
    if (contains(tools, "events"))
      job.set("KOKKOS_TOOLS_GLOBALFENCES", "1");  // It takes no kernels.
    EXPECT_TRUE(is_clean(job.play(regions_in_a_kernel))) << tools;
  }
  const Outcome real = Job("kp_space_time_stack.so")
                           .set("KOKKOS_TOOLS_GLOBALFENCES", "1")
                           .set("OMP_NUM_THREADS", "2")
                           .run_kokkos("regions-in-a-kernel");
  EXPECT_TRUE(is_clean(real));
  EXPECT_THAT(real.out, HasSubstr("inner [region]"));
}

TEST(Fences, AGpuKernelThatCouldNotBeFencedIsNamed) {
  const Outcome run = Job("kp_space_time_stack.so").play([](StandIn& kokkos) {
    const std::uint64_t id = kokkos.begin("host", Kind::parallel_for, kOpenMp);
    on_threads(1, [&](int) { kokkos.kernel("beside", 1, Kind::parallel_for, kCuda); });
    kokkos.end(id);
  });
  EXPECT_TRUE(warns_once(run, {"\"beside\"", "launch times only"}));
}

TEST(Fences, OneThatItselfPushesRegionsLeavesTheFramesWhole) {
  const auto with_pushes = [](int pops) {
    return Job("kp_space_time_stack.so").with_profile().play([&](StandIn& kokkos) {
      std::size_t pushes = 1;
      kokkos.during_fence = [&] {
        pushes *= 10;  // So that the stack has to grow in each fence.
        for (std::size_t i = 0; i < pushes; ++i) kokkos.push("in fence");
        for (std::size_t i = 0; i < pushes - 1 + pops; ++i) kokkos.pop();
        if (pushes == 100) pushes = 1;
      };
      kokkos.kernel("k", 2, Kind::parallel_for, kCuda);
    });
  };
  const Outcome balanced = with_pushes(1);
  EXPECT_TRUE(is_clean(balanced));
  EXPECT_EQ(node_at(profile_of(balanced), {"k"})["time"], 0.002);
  const Outcome left_open = with_pushes(0);
  EXPECT_TRUE(warns_once(left_open, {"\"in fence\""}));
  EXPECT_EQ(node_at(profile_of(left_open), {"in fence", "k"})["time"], 0.002);
}

TEST(Fences, Kokkos3600sDeviceIdsAreDecoded) {
  const Outcome run = Job("kp_kernel_logger.so")
                          .with_options({{}, 20211015, "N6Kokkos6OpenMPE", "3.6.0"})
                          .play([](StandIn& kokkos) {
                            kokkos.kernel("k", 1, Kind::parallel_for, (1U << 17U) + 1);
                            require(StandIn::fences() == 0, "OpenMP needs no fence");
                            kokkos.kernel("k", 1, Kind::parallel_for, (2U << 17U) + 3);
                            require(StandIn::fences() == 2, "Cuda does");
                            kokkos.kernel("f", 1, Kind::fence, (2U << 17U) + 0xffffff);
                          });
  EXPECT_TRUE(is_clean(run));
  EXPECT_THAT(lines_with(run.out, "Executing"),
              ElementsAre(HasSubstr("(OpenMP Instance 1)"), HasSubstr("(Cuda Instance 3)"),
                          HasSubstr("(Cuda DeepCopyResource)")));
}

}  // namespace
}  // namespace kp::test
