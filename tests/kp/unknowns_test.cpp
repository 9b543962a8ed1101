// What was not seen is never a zero, and passes no gate.
#include <filesystem>

#include "kp/outputs.hpp"

namespace kp::test {
namespace {

TEST(Unknowns, ACpusDeviceTimeAndAKernelThatWasNeverSampledAreNoZeros) {
  const Outcome run = profiler(Folder(), "kp_sampler.so;kp_space_time_stack.so")
                          .set("KOKKOS_TOOLS_SAMPLER_SKIP", "9")
                          .play([](StandIn& kokkos) {
                            for (int i = 0; i < 100; ++i) kokkos.kernel("often");
                            kokkos.kernel("once", 1, Kind::parallel_scan);
                          });
  const Json kernels = json_report(run)["kernels"];
  for (const char* key : {"time", "share", "device_time", "device_margin"})
    EXPECT_TRUE(item_with(kernels, "name", "once").at(key).is_null()) << key;
  for (const char* column : {"time_s", "self_s", "device_s", "min_rank_s", "max_rank_s"})
    EXPECT_EQ(item_with(csv_of(run), "name", "once").at(column), "") << column;
  EXPECT_TRUE(item_with(kernels, "name", "often").at("device_time").is_null());
  EXPECT_EQ(item_with(csv_of(run), "name", "often")["device_s"], "");
  EXPECT_NEAR(item_with(csv_of(run), "name", "often")["time_s"], 0.1, 1e-6);
}

TEST(Unknowns, FencesThatAGateHeldBackPassNoGateAndClearNoFinding) {
  const auto run = [](int fences) {
    const Folder folder;
    return profiler(folder, "kp_kernel_filter.so;kp_space_time_stack.so")
        .set("KOKKOSP_KERNEL_FILTER", folder.write("filter.txt", "k\n"))
        .play([&](StandIn& kokkos) {
          kokkos.kernel("k");
          for (int i = 0; i < fences; ++i) kokkos.kernel("mine", 1, Kind::fence);
        });
  };
  const Outcome before = run(0);
  const Outcome gate = kp(before, {"diff", ".", run(150).path(), "--fail-on", "fences"});
  EXPECT_EQ(gate.status, 2);
  EXPECT_THAT(gate.out, HasSubstr("The fences were not checked: the filter holds back"));
  EXPECT_THAT(item_with(json_report(before)["unjudged"], "id", "fences")["why"].dump(),
              HasSubstr("filter"));
  EXPECT_THAT(
      text_report(before),
      ContainsRegex("Findings: none\n[^\n]*\n +Could not judge: [^\n]*fences \\(the filter"));
}

TEST(Unknowns, KernelsThatTheFilterHeldBackPassNoGateAndAreNoHostCode) {
  const auto run = [](const char* pattern, int others) {
    return profiler(Folder(), "kp_kernel_filter.so;kp_space_time_stack.so")
        .set("KOKKOS_TOOLS_FILTER_INCLUDE", pattern)
        .play([&](StandIn& kokkos) {
          kokkos.kernel("k");
          for (int i = 0; i < others; ++i) kokkos.kernel("other", 100);
        });
  };
  const Outcome before = run("k", 20);
  const Outcome gate = kp(before, {"diff", ".", run("k", 40).path(), "--fail-on", "kernels"});
  EXPECT_EQ(gate.status, 2);
  EXPECT_THAT(gate.out, HasSubstr("The kernels were not checked: the filter holds back"));
  const Json report = json_report(before);
  EXPECT_THAT(report["findings"], IsEmpty());
  EXPECT_THAT(item_with(report["unjudged"], "id", "outside-kokkos")["why"], HasSubstr("filter"));
  EXPECT_THAT(report["notes"].dump(), HasSubstr("Work that was not seen"));
  EXPECT_EQ(json_report(run("none", 20)).at("kernel_time"), nullptr);
}

TEST(Unknowns, OneRankOfTwoShowsNoImbalance) {
  const Folder folder = real_run("sparta-2-ranks");
  ASSERT_TRUE(std::filesystem::remove(folder.files(".kp.json")[0]));
  const Json report = json_report(folder);
  EXPECT_EQ(item_with(report["unjudged"], "id", "imbalance")["why"],
            "only one rank left a profile");
  EXPECT_EQ(report.at("certain_mpi_wait"), nullptr);
}

TEST(Unknowns, AScalingStudyCountsNoGpuThatItCannotKnow) {
  const auto verdict = [](std::uint32_t device, const std::function<Json(int)>& card_of_rank) {
    const Folder folder;
    for (const int size : {1, 4}) {
      on_ranks(
          size, [&](StandIn& kokkos, int) { kokkos.kernel("k", 100, Kind::parallel_for, device); },
          folder, std::to_string(size));
    }
    const Folder with_cards = edited(folder, [&](Json& profile) {
      profile["ranks"][0]["gpus"] = card_of_rank(profile["ranks"][0]["rank"]);
    });
    return Json::parse(kp(with_cards, {"scale", ".", "--format", "json"}).out)["verdict"].dump();
  };
  const auto none = [](int) { return Json::array(); };
  constexpr std::uint32_t kHpx = 0x05000001;
  EXPECT_THAT(verdict(kHpx, none), HasSubstr("From 1 rank to 4 ranks,"));
  EXPECT_THAT(verdict(kCuda, none), HasSubstr(" to 4 ranks,"));
  EXPECT_THAT(verdict(kCuda, [](int) { return Json{"a"}; }),
              HasSubstr(" to 4 ranks sharing 1 card,"));
  EXPECT_THAT(verdict(kCuda, [](int rank) { return Json{std::to_string(rank)}; }),
              HasSubstr(" to 4 GPUs,"));
}

}  // namespace
}  // namespace kp::test
