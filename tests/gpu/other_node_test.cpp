// `kp run` chooses the tools on one node, and the program runs on another.
#include <map>

#include "on_mock_gpu.hpp"

namespace kp::test {
namespace {

class OnAnotherNode : public OnMockGpu {
 protected:
  static std::map<std::string, std::string> variables_from(const std::string& tools = "") {
    std::map<std::string, std::string> variables;
    for (const std::string& line : lines(Job().run(kp_run({"--tools", tools}, {"env"})).out)) {
      if (starts_with(line, "KOKKOS_TOOLS_"))
        variables[line.substr(0, line.find('='))] = line.substr(line.find('=') + 1);
    }
    variables.erase("KOKKOS_TOOLS_OUTPUT_DIR");
    return variables;
  }

  static Job from_kp_run() {
    auto variables = variables_from();
    Job chosen = job(variables["KOKKOS_TOOLS_LIBS"]);
    for (const auto& [name, value] : variables) chosen.set(name, value);
    return chosen;
  }

  static void many_kernels(StandIn& kokkos) {
    for (int i = 0; i < 5000; ++i) kokkos.kernel("k", 0.01, Kind::parallel_for, kCuda);
  }
};

TEST_F(OnAnotherNode, AGpuGivesItsTimesWithinTheBudget) {
  const Outcome run = play(from_kp_run(), [](StandIn& kokkos) {
    repeat(kokkos, 2500, {"k", 400, 2'000'000});
  });
  ASSERT_TRUE(is_clean(run));
  const Json profile = profile_of(run);
  EXPECT_EQ(profile["run"]["timing"], "device");
  EXPECT_EQ(profile["gpu"]["recording"]["budget"], 0.02) << profile["gpu"];
}

TEST_F(OnAnotherNode, WithoutCuptiTheSamplerKeepsTheBudget) {
  const Outcome run =
      from_kp_run().set("KOKKOS_TOOLS_CUPTI_LIBRARY", "/no/such.so").play(many_kernels);
  const Json profile = profile_of(run);
  EXPECT_TRUE(profile["gpu"].contains("fence_latency"));
  EXPECT_EQ(profile["run"]["timing"], "device");
}

TEST_F(OnAnotherNode, TheBudgetsSamplerLetsEveryFenceBeCounted) {
  for (const std::uint32_t device : {kSerial, kCuda}) {
    const auto run = [&](int fences) {
      return from_kp_run()
          .set("KOKKOS_TOOLS_CUPTI_LIBRARY", "/no/such.so")
          .play([&](StandIn& kokkos) {
            for (int i = 0; i < 5000; ++i) {
              const std::uint64_t id = kokkos.begin("k", Kind::parallel_reduce, device);
              kokkos.kernel("inside", 0.01, Kind::fence, device);
              kokkos.end(id, Kind::parallel_reduce);
            }
            for (int i = 0; i < fences; ++i) kokkos.kernel("mine", 0.01, Kind::fence, device);
          });
    };
    const Outcome gate = kp(run(0), {"diff", ".", run(150).path(), "--fail-on", "fences"});
    EXPECT_EQ(gate.status, 1);
    EXPECT_THAT(gate.out, ContainsRegex("5,000 +5,150 +\\+150 +fences"));
  }
}

TEST_F(OnAnotherNode, ADriverWithoutAGpuChangesNothing) {
  if (exists("/dev/nvidiactl") || exists("/dev/kfd") || exists("/dev/dri"))
    GTEST_SKIP() << "this node may have a GPU";
  const Outcome run = from_kp_run()
                          .set("MOCK_CUDA_NO_DEVICE", "1")
                          .set("KOKKOS_TOOLS_CUPTI_LIBRARY", "/no/such.so")
                          .play(many_kernels);
  ASSERT_TRUE(is_clean(run));
  EXPECT_EQ(node_at(profile_of(run), {"k"})["timed_calls"], 5000);
}

TEST_F(OnAnotherNode, ToolsAreKnownByWhatTheyAreAndNotByTheirPaths) {
  const Folder folder;
  const std::string theirs = folder.write("cuda-12/kp_perfetto/kp_kokkos_sampler.so",
                                          read(test_file("libthird_party_a.so")));
  auto variables = variables_from(theirs);
  EXPECT_THAT(variables["KOKKOS_TOOLS_LIBS"], HasSubstr("libkp_cuda_activity.so"));
  EXPECT_EQ(variables["KOKKOS_TOOLS_OVERHEAD"], "2%");
  EXPECT_EQ(variables.count("KOKKOS_TOOLS_SAMPLER_PROB"), 0U);

  variables = variables_from(folder.write("a.so", read(library("kp_cuda_activity.so"))) + ',' +
                             folder.write("b.so", read(library("kp_chrome_tracing.so"))));
  EXPECT_THAT(variables["KOKKOS_TOOLS_LIBS"], Not(HasSubstr("libkp_cuda_activity.so")));
  EXPECT_EQ(variables.count("KOKKOS_TOOLS_OVERHEAD"), 0U);
}

}  // namespace
}  // namespace kp::test
