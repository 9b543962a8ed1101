// A measurement that is declared once reaches every output.
#include "kp/outputs.hpp"
#include "runtime/tool/kp_tools.h"

namespace kp::test {
namespace {

std::string template_tool() {
  return test_file("../examples/template-tool/libkp_launch_counter.so");
}

/// Rank R launches `sweep` (R + 1) times `sweeps`, and `dot` twice.
Folder counted_run(int ranks, int sweeps, const std::string& tools = "") {
  Folder folder;
  for (int rank = 0; rank < ranks; ++rank) {
    as_rank(profiler(folder, tools + template_tool() + ";" + library("kp_space_time_stack.so")),
            rank, ranks)
        .set("KOKKOS_TOOLS_SAMPLER_EVERY", "10")
        .play([&](StandIn& kokkos) {
          kokkos.push("solve");
          for (int i = 0; i < sweeps * (rank + 1); ++i) kokkos.kernel("sweep", 0.001);
          kokkos.pop();
          kokkos.kernel("dot", 50);
          kokkos.kernel("dot", 50);
        });
  }
  return folder;
}

TEST(Measures, TheTemplateToolsReachesEveryOutputMergedOverTwoRanks) {
  const Folder folder = counted_run(2, 100);
  EXPECT_THAT(
      text_report(folder),
      ContainsRegex("Metric launches: kernel launches\n +total +name\n +152 +\\(whole run\\)\n"
                    " +150 +solve\n +150 +sweep\n +2 +dot\n"));
  EXPECT_THAT(kp(folder, {"report", ".", "--format", "markdown"}).out,
              HasSubstr("| `sweep` | 150 |"));
  EXPECT_EQ(item_with(csv_of(folder), "path", "solve")["launches"], 150);
  EXPECT_EQ(item_with(csv_of(folder), "path", "(top level)")["launches"], 0);
  EXPECT_EQ(csv_of(folder, {"--table", "nodes"})[0]["launches"], 152);
  const Json launches = measurement(folder, "launches");
  EXPECT_EQ(launches["value"], 152);
  EXPECT_EQ(launches["unit"], "count");
  EXPECT_EQ(launches["basis"], "measured");
  EXPECT_EQ(item_with(launches["paths"], "path", "solve / sweep")["value"], 150);
  EXPECT_EQ(item_with(json_report(folder)["kernels"], "name", "dot")["measurements"]["launches"],
            2);
  EXPECT_THAT(page_of(folder), AllOf(HasSubstr(R"(["kernel launches","150"])"),
                                     HasSubstr("Metric launches: kernel launches")));

  const Folder more = counted_run(2, 200);
  const Outcome diff = kp(folder, {"diff", ".", more.path()});
  EXPECT_EQ(diff.status, 1);
  EXPECT_THAT(diff.out, ContainsRegex("launches +150 +300 +\\+100.0% +solve / sweep"));
  EXPECT_EQ(kp(more, {"diff", ".", folder.path()}).status, 0);
}

TEST(Measures, TheyFollowTheSizeOfARun) {
  const Folder one = counted_run(1, 100);
  const Folder two = counted_run(2, 100);
  const auto scale = [&](const char* format) {
    return kp(one, {"scale", ".", two.path(), "--format", format}).out;
  };
  EXPECT_THAT(scale("text"), ContainsRegex("152 +102 +kernel launches\n"));
  EXPECT_EQ(Json::parse(scale("json"))["sizes"][1]["measurements"]["launches"], 152);
  EXPECT_EQ(item_with(csv_rows(scale("csv")), "path", "solve")["launches"], 100);
}

TEST(Measures, BehindTheSamplerTheyAreEstimates) {
  const Json launches =
      measurement(counted_run(1, 1000, library("kp_sampler.so") + ";"), "launches");
  EXPECT_EQ(launches["basis"], "estimated");
  EXPECT_EQ(launches["value"], 1002);
}

TEST(Measures, EachCombinesAsItsDeclarationSays) {
  for (const auto& [combine, merged] :
       std::map<std::string, double>{{"sum", 15}, {"min", 10}, {"max", 20}, {"mean", 50.0 / 3}}) {
    const Folder folder = counted_run(2, 10);
    for (const std::string& file : folder.files(".kp.json")) {
      Json profile = Json::parse(read(file));
      profile["measures"][0]["combine"] = combine;
      folder.write(file.substr(file.rfind('/') + 1), profile.dump());
    }
    const Json sweep = item_with(measurement(folder, "launches")["paths"], "path", "solve / sweep");
    EXPECT_DOUBLE_EQ(sweep["value"], merged) << combine;
  }
}

TEST(Measures, OneThatOnlySomeRanksOrOneSideHasSaysSo) {
  const Folder folder;
  const auto work = [](StandIn& kokkos) { kokkos.kernel("k", 10); };
  as_rank(profiler(folder, template_tool() + ";" + library("kp_space_time_stack.so")), 0, 2)
      .play(work);
  as_rank(profiler(folder), 1, 2).play(work);
  EXPECT_EQ(measurement(folder, "launches")["value"], 1);
  EXPECT_THAT(text_report(folder),
              HasSubstr("launches is estimated, since only 1 of 2 ranks recorded it"));

  const Folder without = on_ranks(2, [&](StandIn& kokkos, int) { work(kokkos); });
  const Json diff = diff_of(without, folder);
  EXPECT_THAT(diff["changes"], IsEmpty());
  EXPECT_THAT(diff["notes"].dump(), HasSubstr("only one side has them: launches"));
  // In one table, the run without it has empty cells.
  const Json rows = csv_of(without, {folder.path()});
  EXPECT_EQ(rows.front()["launches"].is_string() + rows.back()["launches"].is_string(), 1);
}

TEST(Measures, TheRecorderAloneWritesAProfileAndReadsMetrics) {
  const Outcome run =
      Job("kp_recorder.so").set("KOKKOS_TOOLS_METRICS", "cpu,faults").play([](StandIn& kokkos) {
        kokkos.kernel("k");
      });
  ASSERT_TRUE(is_clean(run));
  EXPECT_EQ(run.out, "");
  EXPECT_EQ(measurement(run, "cpu_seconds")["unit"], "seconds");
  EXPECT_GT(measurement(run, "cpu_seconds")["value"], 0);
  EXPECT_TRUE(item_with(csv_of(run), "name", "k")["minor_faults"].is_number());
}

// As release 7e68e68 stored them: by name alone.
TEST(Measures, JoulesPapiEventsAndCpuTimeThatGrowAreInEveryOutput) {
  const auto with_metrics = [](double factor) {
    return edited(profile_named("cpu"), [&](Json& profile) {
      profile = Json::parse(as_version_1(profile.dump()));
      profile["nodes"][1]["metrics"] = {{"gpu_joules", 3 * factor},
                                        {"PAPI_TOT_INS", 1000 * factor},
                                        {"cpu_seconds", 0.5 * factor}};
    });
  };
  const Folder before = with_metrics(1);
  const Folder after = with_metrics(100);
  EXPECT_THAT(text_report(after), AllOf(HasSubstr("300 J  solve"), HasSubstr("50.0 s  solve"),
                                        HasSubstr("100,000  solve")));
  for (const auto& [key, value] : std::map<std::string, double>{
           {"gpu_joules", 300}, {"PAPI_TOT_INS", 1e5}, {"cpu_seconds", 50}}) {
    const Json change = item_with(diff_of(before, after)["changes"], "what", key);
    EXPECT_EQ(change["after"], value) << key;
    EXPECT_EQ(change["verdict"], "regression");
    EXPECT_EQ(item_with(csv_of(after), "path", "solve")[key], value);
    EXPECT_EQ(item_with(csv_of(after), "path", "finish")[key], "");
  }
}

TEST(Measures, AnOutsideToolsCountersAreInEveryOutput) {
  const auto run = [](double length) {
    return profiler(Folder()).play([&](StandIn& kokkos) {
      for (const double value : {length, 3 * length})
        kp_tools()->publish_counter("=queue, length", "jobs", value);
      kp_tools()->publish_counter("time_s", "bytes", 2048);
      kokkos.kernel("k");
    });
  };
  const Outcome few = run(2);
  EXPECT_THAT(text_report(few), AllOf(HasSubstr("4.00  =queue, length (jobs), mean"),
                                      HasSubstr("6.00  =queue, length (jobs), greatest"),
                                      HasSubstr("2.00 KiB  time_s, mean")));
  const Json top_level = csv_of(few).back();
  EXPECT_EQ(top_level["'=queue, length"], 4);
  EXPECT_EQ(top_level["time_s_"], 2048);
  EXPECT_EQ(measurement(few, "=queue, length_max")["value"], 6);
  EXPECT_THAT(page_of(few), HasSubstr("=queue, length (jobs), mean"));
  const Json change = item_with(diff_of(few, run(200))["changes"], "what", "=queue, length");
  EXPECT_EQ(change["after"], 400);
  EXPECT_EQ(change["verdict"], "none");
}

TEST(Measures, CountersKeepTheirUnitsAndTheirNames) {
  const auto run = [](const char* unit, double value) {
    return profiler(Folder()).play([&](StandIn& kokkos) {
      kp_tools()->publish_counter("lag", unit, value);
      kp_tools()->publish_counter("lag_max", "jobs", 7);
      kokkos.kernel("k");
    });
  };
  const Outcome before = run("min", 20);
  EXPECT_THAT(text_report(before), HasSubstr("7.00  lag_max (jobs), mean"));
  EXPECT_THAT(kp(before, {"diff", ".", run("min", 90).path()}).out, HasSubstr("lag (min), mean"));
  EXPECT_THAT(kp(before, {"diff", ".", run("s", 1200).path()}).out,
              AllOf(HasSubstr("differ in its unit: lag."), Not(HasSubstr("1200"))));
}

TEST(Measures, RegistersAndTheGpusIdleTimeAreInEveryOutput) {
  const Folder before = real_run("lulesh-gpu");
  const Json report = json_report(before);
  const Json kernel = report["gpu_kernels"][0];
  EXPECT_EQ(item_with(report["kernels"], "name", kernel["name"])["measurements"]["registers"],
            kernel["registers"]);
  const Json row = item_with(csv_of(before), "name", kernel["name"]);
  EXPECT_EQ(row["registers"], kernel["registers"]);
  EXPECT_GT(row["device_idle"], 0);
  EXPECT_THAT(page_of(before),
              HasSubstr(formatted(R"(["registers","{}"])", kernel["registers"].dump())));

  const Json changes = diff_of(before, edited(before, [](Json& profile) {
                                 for (Json& it : profile["gpu"]["resources"])
                                   it["registers"] = it["registers"].get<int>() + 1;
                                 for (Json& node : profile["nodes"])
                                   node["device_idle"] = node.value("device_idle", 0.0) / 2;
                               }))["changes"];
  EXPECT_FALSE(item_with(changes, "what", "registers").is_null());
  EXPECT_FALSE(item_with(changes, "what", "device_idle").is_null());
}

}  // namespace
}  // namespace kp::test
