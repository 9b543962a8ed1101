// What sampling and the tools' own work may and may not do to the figures.
#include "kp/support.hpp"

namespace kp::test {
namespace {

Job sampled_profiler(const Folder& folder = Folder()) {
  return profiler(folder, "kp_sampler.so;kp_space_time_stack.so");
}

TEST(Estimates, MetricsAndInnerFencesAreScaledAndMarked) {
  const Outcome run = sampled_profiler()
                          .set("KOKKOS_TOOLS_SAMPLER_EVERY", "100")
                          .set("KOKKOS_TOOLS_METRICS", "io")
                          .play([](StandIn& kokkos) {
                            // UBSan writes to a pipe when it first checks a class.
                            for (int i = 0; i < 200; ++i) {
                              const std::uint64_t id = kokkos.begin("warm-up");
                              kokkos.kernel("inner", 0, Kind::fence);
                              kokkos.end(id);
                            }
                            std::FILE* file = std::fopen("/dev/null", "w");
                            for (int i = 0; i < 2000; ++i) {
                              const std::uint64_t id = kokkos.begin("k");
                              kokkos.kernel("inner", 0.2, Kind::fence);
                              std::fputs(i < 2 ? "a long first line" : "line", file);
                              std::fflush(file);
                              kokkos.end(id);
                            }
                            std::fclose(file);
                          });
  const Json profile = profile_of(run);
  EXPECT_EQ(node_at(profile, {"k"})["metrics"]["written_bytes"], 2 * 17 + 1998 * 4);
  const Json fence = node_at(profile, {"k", "inner"});
  EXPECT_EQ(fence["calls"], 2000);
  EXPECT_EQ(fence["estimated"], true);
  EXPECT_NEAR(fence["time"], 0.4, 1e-9);
  EXPECT_THAT(text_report(run), ContainsRegex("~7.84 KiB +k\n"));

  const Folder old;
  old.write("old.kp.json", as_first_release(run.file(".kp.json")));
  EXPECT_FALSE(item_with(json_report(old)["kernels"], "name", "k")
                   .at("measurements")
                   .contains("written_bytes"));
}

TEST(Estimates, AFixedStrideGivesNoInterval) {
  const Outcome run =
      sampled_profiler().set("KOKKOS_TOOLS_SAMPLER_SKIP", "9").play([](StandIn& kokkos) {
        for (int i = 0; i < 200; ++i) kokkos.kernel("k", i % 2 == 0 ? 4 : 0.2 + i * 1e-4);
      });
  EXPECT_EQ(node_at(profile_of(run), {"k"}).at("interval"), nullptr);
  EXPECT_EQ(json_report(run)["kernels"][0].at("margin"), nullptr);
}

TEST(Estimates, RanksThatDrawAlikeDoNotNarrowTheInterval) {
  const auto margin_on = [](int ranks) -> double {
    const Folder folder;
    for (int rank = 0; rank < ranks; ++rank) {
      as_rank(sampled_profiler(folder), rank, ranks)
          .set("KOKKOS_TOOLS_RANDOM_SEED", "7")
          .play([](StandIn& kokkos) {
            for (int i = 0; i < 500; ++i) kokkos.kernel("k", 1 + i % 7);
          });
    }
    return json_report(folder)["kernels"][0]["margin"];
  };
  EXPECT_GT(margin_on(1), 0);
  EXPECT_NEAR(margin_on(4), margin_on(1), 1e-9);
}

TEST(Estimates, TheToolsOwnOutputIsNoPartOfTheProgramsIo) {
  const Outcome run =
      profiler(Folder(), "kp_space_time_stack.so;kp_chrome_tracing.so;kp_memory_events.so")
          .set("KOKKOS_TOOLS_METRICS", "io")
          .play([](StandIn& kokkos) {
            // UBSan writes to a pipe when it first checks a type.
            for (const char* region : {"first", "quiet"}) {
              kokkos.push(region);
              for (int i = 0; i < 5000; ++i) host_work(kokkos, "inner", 1);
              kokkos.pop();
            }
          });
  EXPECT_THAT(run.file("-0.json"), SizeIs(Ge(300000)));
  EXPECT_EQ(node_at(profile_of(run), {"quiet"})["metrics"]["written_bytes"], 0);
}

}  // namespace
}  // namespace kp::test
