#include <fstream>

#include "formats/profile/profile_json.hpp"
#include "inputs/upgrade.hpp"
#include "support/testing.hpp"

namespace kp::test {
namespace {

Job profiler() { return Job("kp_space_time_stack.so").with_profile(); }

void everything(StandIn& kokkos) {
  kokkos.push("solve");
  for (const double milliseconds : {1, 2, 3, 6})
    kokkos.kernel("k", milliseconds, Kind::parallel_for, 0x02020001);
  kokkos.kernel("wait", 2, Kind::fence, kCuda);
  kokkos.raw.profile_event("mark");
  kokkos.raw.dual_view_sync("dual", address(0x10), true);
  kokkos.allocate("", 0x100, 4096, "CudaUVM");
  kokkos.allocate("Kokkos::InternalScratchSpace", 0x200, 512, "CudaUVM");
  for (int i = 0; i < 3; ++i) {
    kokkos.allocate("temporary", 0x300, 1024, "CudaUVM");
    kokkos.copy("d", "Cuda", "h", "Host", kMiB);
    kokkos.free("temporary", 0x300, 1024, "CudaUVM");
  }
  kokkos.copy("h", "Host", "d", "Cuda", kMiB, 2);
  kokkos.copy("d", "Cuda", "Scalar", "Host", kMiB, 0);
  kokkos.copy("d", "Cuda", "d", "Cuda", kMiB, 0);
  kokkos.raw.start_profile_section(kokkos.create_section("never stopped"));
  pass(1);
  kokkos.pop();
}

TEST(Profile, DescribesTheRun) {
  const Outcome run =
      Job("kp_space_time_stack.so;kp_memory_usage.so").with_profile().run_kokkos("tour");
  const Json profile = profile_of(run);
  EXPECT_EQ(profile["run"]["command"][1], "tour");
  EXPECT_EQ(profile["run"]["chain"], Json({"space-time-stack", "memory-usage"}));
  EXPECT_EQ(profile["run"]["ending"], "finalize");
  EXPECT_TRUE(profile["run"]["metadata"].contains("Kokkos Version"));
  EXPECT_THAT(run.files(".kp.json")[0],
              HasSubstr(formatted("{}-{}.kp", profile["ranks"][0]["host"].get<std::string>(),
                                  profile["run"]["pid"].get<int>())));
  EXPECT_EQ(profile["sections"][0]["calls"], 1);
  EXPECT_EQ(node_at(profile, {"solve", "checkpoint"})["kind"], "mark");
  EXPECT_THAT(run.files(".tmp"), IsEmpty());
}

TEST(Profile, NodesHaveStatisticsAndDevices) {
  const Json profile = profile_of(profiler().play(everything));
  const Json kernel = node_at(profile, {"solve", "k"});
  EXPECT_EQ(kernel["calls"], 4);
  EXPECT_EQ(kernel["time"], 0.012);
  EXPECT_EQ(kernel["min"], 0.001);
  EXPECT_EQ(kernel["max"], 0.006);
  EXPECT_EQ(kernel["mean"], 0.003);
  EXPECT_NEAR(kernel["deviation"], std::sqrt(3.5) / 1000, 1e-12);
  EXPECT_EQ(kernel["devices"], Json({"Cuda:1"}));
  EXPECT_NEAR(node_at(profile, {"solve"})["self"], 0.001, 1e-12);
  EXPECT_EQ(node_at(profile, {"solve", "wait"})["time"], 0.002);
  EXPECT_EQ(node_at(profile, {"solve", "dual"})["kind"], "dual-view-sync");
  EXPECT_EQ(profile["sections"][0]["unfinished"], 1);
}

TEST(Profile, CopiesHaveALinePerRoute) {
  const Json profile = profile_of(profiler().play(everything));
  const Json up = node_at(profile, {"solve", R"("d"="h" (HOST->CUDA))"});
  EXPECT_EQ(up["calls"], 3);
  EXPECT_EQ(up["time"], 0.003);
  EXPECT_EQ(up["copy"], Json::parse(R"({"to":"d","to_space":"Cuda","from":"h","from_space":"Host",
                                        "type":"transfer","bytes":3145728})"));
  EXPECT_EQ(node_at(profile, {"solve", R"("h"="d" (CUDA->HOST))"})["copy"]["bytes"], kMiB);
  EXPECT_EQ(node_at(profile, {"solve", R"("d"="Scalar" (HOST->CUDA))"})["copy"]["type"], "fill");
  EXPECT_EQ(node_at(profile, {"solve", R"("d"="d" (CUDA->CUDA))"})["copy"]["type"], "self");
}

TEST(Profile, MemoryHasPeakSitesAndLeaks) {
  const Json space =
      item_with(profile_of(profiler().play(everything))["spaces"], "name", "CudaUVM");
  EXPECT_EQ(space["category"], "managed");
  EXPECT_EQ(space["peak"]["bytes"], 5632);
  EXPECT_EQ(space["peak"]["time"], 0.014);
  EXPECT_EQ(space["peak"]["node"], 1);
  EXPECT_THAT(space["peak"]["views"], SizeIs(3));
  EXPECT_EQ(item_with(space["allocations"], "label", "temporary")["count"], 3);
  EXPECT_EQ(space["unfreed"], Json::parse(R"([{"label":"","node":1,"count":1,"bytes":4096},
      {"label":"Kokkos::InternalScratchSpace","node":1,"count":1,"bytes":512,"scratch":true}])"));
}

TEST(Profile, TheTimelineIsBoundedAndKeepsThePeak) {
  const Outcome run = profiler().play([](StandIn& kokkos) {
    for (std::uint64_t i = 0; i < 50000; ++i) {
      const std::uint64_t bytes = i == 31337 ? kMiB : 8 + i % 100;
      kokkos.allocate("v", 0x100, bytes);
      pass(0.001);
      kokkos.free("v", 0x100, bytes);
    }
  });
  const Json timeline = profile_of(run)["spaces"][0]["timeline"];
  EXPECT_THAT(timeline, AllOf(SizeIs(AllOf(Ge(256), Le(1024))), Contains(Json({0.031337, kMiB}))));
  EXPECT_EQ(timeline.back()[1], 0);
}

TEST(Profile, MetricsAreOffByDefaultAndCountPerNode) {
  const auto work = [](StandIn& kokkos) {
    kokkos.kernel("warm-up");  // UBSan writes to a pipe when it first checks a class.
    kokkos.push("outer");
    const std::uint64_t kernel = kokkos.begin("touch");
    const std::vector<char> touched(64 * kMiB, 1);
    kokkos.end(kernel);
    kokkos.push("write");
    std::ofstream("data").write(touched.data(), kMiB);
    usleep(1000);
    kokkos.pop();
    kokkos.pop();
  };
  EXPECT_FALSE(node_at(profile_of(profiler().play(work)), {"outer"}).contains("metrics"));

  const Json profile = profile_of(Job("kp_space_time_stack.so")
                                      .set("KOKKOS_TOOLS_METRICS", "cpu, RSS,faults,switches,io")
                                      .play(work));
  const Json touch = node_at(profile, {"outer", "touch"})["metrics"];
  EXPECT_GT(touch["cpu_seconds"], 0);
  EXPECT_GE(touch["rss_growth_bytes"], 60 * kMiB);
  EXPECT_GE(touch["minor_faults"], 30);
  EXPECT_EQ(touch["written_bytes"], 0);
  const Json outer = node_at(profile, {"outer"})["metrics"];
  // UBSan probes addresses by writing them to a pipe.
  EXPECT_NEAR(outer["written_bytes"], kMiB, KP_IS_SANITIZED ? 1024 : 0);
  EXPECT_EQ(outer["read_bytes"], 0);
  EXPECT_GE(outer["voluntary_switches"], 1);
}

Outcome validate(const std::string& path) {
  return Job().run({KP_JSONSCHEMA, "-i", path, source_file("docs/kp-profile.schema.json")});
}

TEST(Profile, FollowsItsSchema) {
  const Outcome run = Job("kp_sampler.so;kp_space_time_stack.so")
                          .set("KOKKOS_TOOLS_SAMPLER_SKIP", "1")
                          .set("KOKKOS_TOOLS_METRICS", "cpu")
                          .play(everything);
  const Outcome valid = validate(run.files(".kp.json").at(0));
  EXPECT_EQ(valid.status, 0) << valid.err;
  const Outcome merged = validate(source_file("tests/space-time-stack/version-1.kp.json"));
  EXPECT_EQ(merged.status, 0) << merged.err;

  Json broken = profile_of(run);
  broken["nodes"][1]["calls"] = "many";
  EXPECT_NE(validate(run.write("broken.json", broken.dump())).status, 0);
}

TEST(Profile, ReadsBackWhole) {
  const std::string text = profiler().play(everything).file(".kp.json");
  for (const Json& change :
       Json::diff(Json::parse(text), Json::parse(to_json(profile_from_json(text))))) {
    EXPECT_THAT(change["path"].get<std::string>(),
                EndsWith("deviation"));  // A square root's last bit.
  }
}

TEST(Profile, Version1StillOpens) {
  const Profile profile =
      upgraded_profile(read(source_file("tests/space-time-stack/version-1.kp.json")));
  EXPECT_THAT(profile.ranks, SizeIs(4));
  const Json json = Json::parse(to_json(profile));
  EXPECT_EQ(node_at(json, {"work", "uneven"})["ranks"]["slowest"], 2);
  EXPECT_EQ(item_with(json["spaces"][0]["unfreed"], "label", "leak")["bytes"], 48 * kMiB);
}

}  // namespace
}  // namespace kp::test
