#include "support/testing.hpp"
#include "timer_data.hpp"

namespace kp::test {
namespace {

Job timer() { return Job("kp_kernel_timer.so"); }

void small_run(StandIn& kokkos) {
  kokkos.push("step");
  kokkos.kernel("5Scale", 10);
  kokkos.kernel("5Scale", 20);
  kokkos.kernel("f", 10, Kind::parallel_reduce);
  pass(10);
  kokkos.pop();
  pass(50);
}

std::string small_dat() {
  return timer().set("KOKKOS_TOOLS_TIMER_BINARY", "1").play(small_run).file(".dat");
}

Json json_of(Job job, const Scenario& scenario) {
  return Json::parse(job.set("KOKKOS_TOOLS_TIMER_JSON", "True").play(scenario).file(".json"));
}

Outcome read_dat(const std::string& bytes,
                 std::vector<std::string> command = {program("kp_reader")}) {
  const Folder folder;
  command.push_back(folder.write("run.dat", bytes));
  return Job().run(command);
}

TEST(KernelTimer, PrintsOnlyItsTableWithTheFileTurnedOff) {
  const Outcome run = timer().set("KOKKOS_TOOLS_TIMER_BINARY", "0").play(small_run);
  EXPECT_THAT(run.files(), IsEmpty());
  EXPECT_EQ(
      replaced(run.out, "-{73}", "RULE"),
      "KokkosP: Simple Kernel Timer Library Initialized (sequence is 0, version: 20240906)\n\n"
      " (Type)   Total Time, Call Count, Avg. Time per Call, %Total Time in Kernels, %Total "
      "Program Time\n"
      "RULE\n\nRegions: \n\n"
      "- step\n (Region)   0.050000 1 0.050000 125.000000 50.000000\n"
      "\nRULE\nKernels: \n\n"
      "- 5Scale\n (ParFor)   0.030000 2 0.015000 75.000000 30.000000\n"
      "- f\n (ParRed)   0.010000 1 0.010000 25.000000 10.000000\n"
      "\nRULE\nSummary:\n\n"
      "Total Execution Time (incl. Kokkos + non-Kokkos):                   0.10000 seconds\n"
      "Total Time in Kokkos kernels:                                       0.04000 seconds\n"
      "   -> Time outside Kokkos kernels:                                  0.06000 seconds\n"
      "   -> Percentage in Kokkos kernels:                                   40.00 %\n"
      "Total Calls to Kokkos Kernels:                                            3\n"
      "RULE\n\n");
  EXPECT_THAT(timer().set("KOKKOSP_OUTPUT_DELIM", "\t").play(small_run).out,
              HasSubstr("\t0.030000\t2\t"));
}

TEST(KernelTimer, ByDefaultGivesTheTableAndAFileForTheReader) {
  const Outcome run = timer().play(small_run);
  ASSERT_THAT(run.files(), ElementsAre(EndsWith(".dat")));
  EXPECT_THAT(run.out, AllOf(HasSubstr("- step\n (Region)   0.050000 1 "),
                             EndsWith("Kernel timing written to " + run.files()[0] + " \n")));
  EXPECT_THAT(Job().in(run).run({"sh", "-c", R"("$0" *.dat)", program("kp_reader")}).out,
              HasSubstr("- step\n (REGION)   0.050000 1 "));
  EXPECT_THAT(timer().set("KOKKOS_TOOLS_TIMER_BINARY", "1").play(small_run).out,
              Not(HasSubstr("- step")));
}

TEST(KernelTimer, ItsJsonAlsoHasTheRetiredSchema) {
  EXPECT_EQ(json_of(timer(), small_run)["kokkos-kernel-data"], Json::parse(R"({
      "total-app-time": 0.1, "total-kernel-times": 0.04, "total-non-kernel-times": 0.06,
      "percent-in-kernels": 40, "unique-kernel-calls": 3,
      "region-perf-info": [{"kernel-name": "step", "call-count": 1, "total-time": 0.05,
                            "time-per-call": 0.05, "kernel-type": "REGION"}],
      "kernel-perf-info": [{"kernel-name": "5Scale", "call-count": 2, "total-time": 0.03,
                            "time-per-call": 0.015, "kernel-type": "PARALLEL-FOR"},
                           {"kernel-name": "f", "call-count": 1, "total-time": 0.01,
                            "time-per-call": 0.01, "kernel-type": "PARALLEL-REDUCE"}]})"));
}

TEST(KernelTimer, NamesAreReadableWhereKokkosManglesThem) {
  const Job old = timer().with_options({{}, 20210225, "N6Kokkos6SerialE", "3.4.1"});
  const Outcome run = old.play(small_run);
  EXPECT_THAT(run.out, HasSubstr("- Scale\n (ParFor)   0.030000 2 "));
  EXPECT_EQ(from_dat(run.file(".dat")).entries.at(0).label, "5Scale");
  EXPECT_EQ(json_of(old, small_run)["kernel-data"][0]["kernel-name"], "Scale");
  EXPECT_THAT(timer().run_kokkos("tour").out, HasSubstr("- Shift/Tag\n"));
}

TEST(KernelTimer, BehindTheSamplerRowsKeepTheirShapeAndMarksFollowTheTable) {
  const Outcome run = Job("kp_sampler.so;kp_kernel_timer.so")
                          .set("KOKKOS_TOOLS_SAMPLER_SKIP", "9")
                          .play([](StandIn& kokkos) {
                            for (int i = 0; i < 20; ++i) kokkos.kernel("often", 2);
                            kokkos.kernel("once");
                          });
  EXPECT_THAT(lines_with(run.out, "(ParFor)"),
              AllOf(SizeIs(2), Each(MatchesRegex(R"( \(ParFor\)  ( [0-9.]+){5})"))));
  EXPECT_THAT(run.out, HasSubstr("-\n\nEstimated: often\nNever sampled: once\n"));
}

TEST(KernelTimer, SaysThatTheTimesOfSeveralThreadsAreASum) {
  const auto side_by_side = [](StandIn& kokkos) {
    const std::uint64_t first = kokkos.begin("first");
    on_threads(1, [&](int) { kokkos.kernel("second", 10); });
    kokkos.end(first);
  };
  const Outcome run = timer().play(side_by_side);
  EXPECT_THAT(run.out, AllOf(HasSubstr("200.00 %"), HasSubstr("\nSUM: kernels ran side by side")));
  EXPECT_THAT(read_dat(run.file(".dat")).out, HasSubstr("\nSUM: "));
  EXPECT_THAT(json_of(timer(), side_by_side).value("caveats", ""), StartsWith("SUM: "));
  EXPECT_THAT(timer().play(small_run).out, Not(HasSubstr("SUM")));
}

TEST(KernelTimer, BothSwitchesGiveBothFiles) {
  const Outcome run = timer()
                          .set("KOKKOS_TOOLS_TIMER_BINARY", "1")
                          .set("KOKKOS_TOOLS_TIMER_JSON", "1")
                          .play(small_run);
  EXPECT_THAT(run.out,
              HasSubstr("KokkosP: Kernel timing written to " + run.files(".dat").at(0) + " \n"));
  EXPECT_NEAR(from_dat(run.file(".dat")).entries.at(0).squared_times, 0.0005, 1e-12);
  const Json json = Json::parse(run.file(".json"));
  EXPECT_EQ(json["unique-kernel-calls"], 2);
  EXPECT_EQ(json["percent-in-kernels"], 40);
  EXPECT_EQ(json["region-data"],
            Json::parse(R"([{"region-name": "step", "call-count": 1, "total-time": 0.05,
                                                  "time-per-call": 0.05, "kernel-type": "REGION"}])"));
}

TEST(KernelTimer, NestingAndRecursionCountTimeOnce) {
  const Json json = json_of(timer(), [](StandIn& kokkos) {
    kokkos.push("x");
    kokkos.push("x");
    const std::uint64_t outer = kokkos.begin("x");
    kokkos.kernel("", 10);
    pass(20);
    kokkos.end(outer);
    kokkos.pop();
    pass(10);
    kokkos.pop();
  });
  EXPECT_EQ(json["total-kernel-time"], 0.03);
  EXPECT_EQ(json["region-data"][0]["total-time"], 0.04);
  EXPECT_EQ(json["region-data"][0]["call-count"], 2);
  EXPECT_EQ(item_with(json["kernel-data"], "kernel-name", "x")["total-time"], 0.03);
  EXPECT_EQ(item_with(json["kernel-data"], "kernel-name", "")["total-time"], 0.01);
}

TEST(KernelTimer, BehindTheSamplerCountsAreExactAndTimesEstimated) {
  const Json json =
      json_of(Job("kp_sampler.so;kp_kernel_timer.so").set("KOKKOS_TOOLS_SAMPLER_SKIP", "9"),
              [](StandIn& kokkos) {
                for (int i = 0; i < 105; ++i) kokkos.kernel("k", 2);
              });
  EXPECT_EQ(json["kernel-data"][0]["call-count"], 105);
  EXPECT_EQ(json["kernel-data"][0]["total-time"], 0.21);
  EXPECT_EQ(json["kernel-data"][0]["estimated"], true);
}

TEST(KernelTimer, AnExtraPopCostsNothing) {
  const Outcome run = timer().play([](StandIn& kokkos) {
    small_run(kokkos);
    kokkos.pop();
  });
  EXPECT_TRUE(warns_once(run, {"\"step\""}));
  EXPECT_THAT(run.out, HasSubstr("- step\n (Region)   0.050000 1 "));
}

TEST(KernelTimer, TheDatLayoutIsFixed) {
  EXPECT_EQ(to_dat({2, 0, {{"ab", Kind::region, 5, 1, 0.5}}}), std::string("\0\0\0\0\0\0\0\x40"
                                                                           "\x22\0\0\0"
                                                                           "\x02\0\0\0"
                                                                           "ab"
                                                                           "\x05\0\0\0\0\0\0\0"
                                                                           "\0\0\0\0\0\0\xf0\x3f"
                                                                           "\0\0\0\0\0\0\xe0\x3f"
                                                                           "\x03\0\0\0",
                                                                           46));
}

TEST(Readers, MergeFilesByReadableLabel) {
  const Folder folder;
  const std::string other =
      folder.write("other.dat", to_dat({0.1, 0, {{"Scale", Kind::parallel_for, 1, 0.04, 0}}}));
  const Outcome plain = read_dat(small_dat(), {program("kp_reader"), "--unknown", other});
  ASSERT_TRUE(is_clean(plain));
  EXPECT_THAT(
      plain.out,
      AllOf(HasSubstr("- Scale\n (ParFor)   0.070000 3 0.023333 87.500000 35.000000\n- f\n"),
            HasSubstr(" (REGION)   0.050000")));

  EXPECT_THAT(
      read_dat(small_dat(), {program("kp_reader"), "--delimiter", ",", "--fixed-width", "1"}).out,
      HasSubstr(
          "- " + std::string(96, ' ') +
          "step\n (Region)  ,        0.05000,           1,        0.05000,125.000, 50.000\n"));
  const Json json = Json::parse(read_dat(small_dat(), {program("kp_json_writer"), other}).out);
  EXPECT_EQ(json["total-app-time"], 0.2);
  EXPECT_EQ(json["kernel-data"][0]["kernel-name"], "Scale");
}

TEST(Readers, AFileCutInsideARecordIsRefused) {
  const std::string whole = small_dat();
  const std::set<std::size_t> record_ends{8, 50, 87};
  for (std::size_t size = 1; size < whole.size(); ++size) {
    if (record_ends.count(size) != 0) continue;
    const Outcome run = read_dat(whole.substr(0, size));
    EXPECT_EQ(run.status, 1) << size;
    EXPECT_THAT(run.err, AllOf(HasSubstr("run.dat"), HasSubstr("cut short"))) << size;
  }
}

TEST(Readers, OtherBadFilesAreNamedWithTheCauseAndTheGoodOnesReported) {
  std::string huge_label = small_dat();
  huge_label.replace(8, 8, "\xff\xff\xff\xff\xdf\xff\xff\xff");
  for (const auto& [bytes, cause] :
       std::map<std::string, std::string>{{"", "empty"},
                                          {R"({"total-app-time": 1})", "JSON"},
                                          {"plain text, long enough", "not a kernel timer"},
                                          {huge_label, "cut short"}}) {
    const Outcome run = read_dat(bytes, {program("kp_json_writer")});
    EXPECT_EQ(run.status, 1);
    EXPECT_THAT(run.err, HasSubstr(cause));
  }
  const Outcome mixed = read_dat(small_dat(), {program("kp_reader"), "missing.dat"});
  EXPECT_EQ(mixed.status, 1);
  EXPECT_THAT(mixed.err, HasSubstr("missing.dat: No such file"));
  EXPECT_THAT(mixed.out, HasSubstr("- Scale"));
  EXPECT_EQ(Job().run({program("kp_reader")}).status, 255);
}

}  // namespace
}  // namespace kp::test
