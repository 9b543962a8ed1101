// kp report --limit.
#include "inputs/typed_amount.hpp"
#include "kp/outputs.hpp"

namespace kp::test {
namespace {

Outcome limited(const Folder& folder, const std::vector<std::string>& limits,
                std::vector<std::string> words = {}) {
  words.insert(words.begin(), {"report", "."});
  for (const std::string& limit : limits) words.insert(words.end(), {"--limit", limit});
  return kp(folder, words, "1000");
}

/// 1.2 s, with a peak of 3 MiB in "set-up", and 30 fences of which 20 are in "solve".
void set_up_and_solve(StandIn& kokkos) {
  kokkos.push("set-up");
  kokkos.allocate("mesh", 0x100, kMiB);
  kokkos.allocate("buffer", 0x200, 2 * kMiB);
  kokkos.free("buffer", 0x200, 2 * kMiB);
  for (int i = 0; i < 10; ++i) kokkos.kernel("ready", 0, Kind::fence);
  pass(200);
  kokkos.pop();
  kokkos.push("solve");
  for (int i = 0; i < 20; ++i) {
    kokkos.push("a/b=c");
    kokkos.kernel("sweep", 50);
    kokkos.kernel("halo", 0, Kind::fence);
    kokkos.pop();
  }
  kokkos.pop();
  kokkos.free("mesh", 0x100, kMiB);
}

TEST(Limits, HoldUpToTheFigureAndFailAboveItWithThePlaceToBlame) {
  const Folder folder = profiler(Folder()).play(set_up_and_solve);
  const Outcome held = limited(folder, {"memory=3MiB,fences=30", "Time = 1.2 s", "kernels@solve=20",
                                        "calls@solve / a/b=c=20", "host-memory@solve=3M"});
  EXPECT_EQ(held.status, 0) << held.out << held.err;
  EXPECT_THAT(held.out, HasSubstr("Within all 6 limits"));
  for (const auto& [limit, words] : std::vector<std::pair<std::string, std::string>>{
           {"memory=2MiB", "3.00 MiB in Host, which is 1.00 MiB over.*2.00 MiB  set-up / buffer"},
           {"memory@set-up=2MiB", "1.00 MiB over"},
           {"time=1s", "200 ms over.*1.00 s  solve / a/b=c / sweep\n *200 ms  set-up\n"},
           {"time@sweep=999ms", "1.00 ms over"},
           {"kernel_time@solve=0.5", "500 ms over"},
           {"other=100ms", "100 ms over.*200 ms  set-up\n"},
           {"time@solve=50%", "400 ms over the limit of 600 ms"},
           {"fences=29", "1 over.* 20  solve / a/b=c / halo\n *10  set-up / ready"},
           {"fences@solve=19", "in \"solve\": 20, which is 1 over"},
           {"allocated_bytes@set-up=3MB", "3.00 MiB, which is 142 KiB over"}}) {
    const Outcome run = limited(folder, {limit});
    EXPECT_EQ(run.status, 1) << limit << run.err;
    EXPECT_THAT(run.out, ContainsRegex(words));
  }
  EXPECT_THAT(limited(folder, {"fences@solve=19"}).out, Not(HasSubstr("ready")));
}

TEST(Limits, AreOnTheReportsFiguresOfRanksAndOfAGpu) {
  const Folder ranks = profile_named("mpi");
  EXPECT_THAT(limited(ranks, {"copies=199"}).out, HasSubstr("200 per rank, which is 1 over"));
  EXPECT_EQ(limited(ranks, {"time@sweep=900ms"}).status, 0);
  EXPECT_THAT(limited(ranks, {"max_rank_time@sweep=900ms"}).out,
              HasSubstr("999 ms on rank 2, which"));
  const Folder gpu = PretendGpu::job(Folder()).play([](StandIn& it) { fenced_stages(it); });
  EXPECT_THAT(limited(gpu, {"kernel_time=1s"}).out, HasSubstr("1.47 s, which is 470 ms over"));
  EXPECT_THAT(limited(gpu, {"time@loop=1s"}).out, ContainsRegex("where\n *1.47 s  loop / stage\n"));
  const Folder unfenced = PretendGpu::job(Folder()).play([](StandIn& kokkos) {
    PretendGpu card(kokkos);
    kokkos.push("step");
    card.kernel("stage", 1, 500);
    kokkos.pop();
    card.fence();
  });
  EXPECT_THAT(limited(unfenced, {"time@step=100ms"}).out,
              HasSubstr("500 ms, which is 400 ms over"));
}

TEST(Limits, ReachAnyLabelAndASection) {
  const Folder folder = profiler(Folder()).play([](StandIn& kokkos) {
    const std::uint32_t section = kokkos.create_section("halo");
    kokkos.raw.start_profile_section(section);
    host_work(kokkos, "n=5, flux @ top", 20);
    kokkos.raw.stop_profile_section(section);
  });
  for (const std::string label : {"n=5, flux @ top", "halo"}) {
    EXPECT_EQ(limited(folder, {"time@" + label + "=21ms"}).status, 0) << label;
    EXPECT_EQ(limited(folder, {"time@" + label + "=19ms"}).status, 1) << label;
  }
}

TEST(Limits, CanNameAnyDeclaredMeasurement) {
  const Folder folder = real_run("lulesh-gpu-counters");
  const Json report = json_report(folder);
  ASSERT_THAT(report["measurements"], SizeIs(Ge(5)));
  for (const Json& measure : report["measurements"]) {
    const std::string key = measure["key"];
    EXPECT_EQ(limited(folder, {key + (measure["unit"] == "share" ? "=100%" : "=1e15")}).status, 0)
        << key;
  }
  const Json& kernel = report["kernels"][0];
  const int registers = kernel["measurements"]["registers"];
  const std::string heading = "registers@" + kernel["name"].get<std::string>();
  EXPECT_EQ(limited(folder, {formatted("{}={}", heading, registers)}).status, 0);
  EXPECT_EQ(limited(folder, {formatted("{}={}", heading, registers - 1)}).status, 1);
  EXPECT_EQ(limited(folder, {formatted("registers={}", registers - 1)}).status, 1);
  EXPECT_EQ(limited(folder, {"device_idle=1us"}).status, 1);
}

TEST(Limits, OnWhatWasNotMeasuredGiveStatusTwoAndTheReason) {
  const Folder folder = profiler(Folder()).play(set_up_and_solve);
  for (const auto& [limit, reason] : std::vector<std::pair<std::string, std::string>>{
           {"joules=5", "nothing of that name was measured. There are time, "},
           {"calls=1", "it needs a region or kernel"},
           {"mpi_wait=1s", "MPI"},
           {"device_idle=1s", "no GPU reported its own times"},
           {"time@slove=1s", "The longest regions are \"solve\""},
           {"memory@solve=2MiB", "it is at most 3.00 MiB in Host, since only the run's peak"}}) {
    const Outcome run = limited(folder, {"time=1h", limit});
    EXPECT_EQ(run.status, 2) << limit;
    EXPECT_THAT(run.out, AllOf(HasSubstr("No verdict: 1 of 2"), HasSubstr(reason)));
  }
  const Folder old =
      profiler(Folder()).with_options({{}, 20210225, "Serial", "3.4.1"}).play(set_up_and_solve);
  EXPECT_THAT(limited(old, {"fences=1000"}).out, HasSubstr("Kokkos 3.4 reports no fences"));
  EXPECT_EQ(limited(old, {"fences=1000", "time=1s"}).status, 1);
}

TEST(Limits, AreNeverMetByAPartOfTheRun) {
  const Folder died = profiler(Folder()).play([](StandIn& kokkos) {
    set_up_and_solve(kokkos);
    std::exit(3);
  });
  const Folder filtered = profiler(Folder(), "kp_kernel_filter.so;kp_space_time_stack.so")
                              .set("KOKKOSP_KERNEL_FILTER", died.write("filter", "sweep\n"))
                              .play(set_up_and_solve);
  const Folder left = profiler(Folder()).play([](StandIn& kokkos) {
    set_up_and_solve(kokkos);
    std::exit(0);
  });
  const Folder lone = as_rank(profiler(Folder()), 0, 2).play(set_up_and_solve);
  for (const Folder& folder : {died, left, filtered, lone}) {
    const Outcome run = limited(folder, {"kernels=20"});
    EXPECT_EQ(run.status, 2);
    EXPECT_THAT(run.out, HasSubstr("it is at least 20, since"));
    EXPECT_EQ(limited(folder, {"kernels=19"}).status, 1);
  }
}

TEST(Limits, LeaveOtherFormatsWholeAndKeepTheirStatus) {
  const Folder folder = profiler(Folder()).play(set_up_and_solve);
  for (const char* format : {"json", "csv", "benchmark", "folded"}) {
    const Outcome run = limited(folder, {"fences=29"}, {"--format", format});
    EXPECT_EQ(run.status, 1);
    EXPECT_EQ(run.out, kp(folder, {"report", ".", "--format", format}).out);
    EXPECT_THAT(run.err, HasSubstr("1 over the limit of 29"));
  }
  for (const char* limit : {"time", "=3", "time=", "time@=3s", "time=3GiB", "memory=-1"}) {
    const Outcome run = limited(folder, {limit});
    EXPECT_EQ(run.status, 2) << limit;
    EXPECT_THAT(run.err, HasSubstr("but it takes")) << limit;
  }
}

TEST(TypedAmounts, AreReadAsPeopleWriteThem) {
  constexpr double kGiB = 1024.0 * kMiB;
  for (const auto& [unit, value, texts] : std::vector<std::tuple<Unit, double, std::string>>{
           {Unit::bytes, 2 * kGiB,
            "2GiB|2 gib|2G|2g|2Gi|2048MiB|2 gibibytes|2,147,483,648|2\u00a0GiB"},
           {Unit::bytes, 1.5e9,
            "1.5GB|1,5 GB|1500mb|1.5e9|1.5E+9 B|1.5 gigabytes|1.500GB|1.500.000 kB"},
           {Unit::time, 5400,
            "5400|90min|90 mins|90m|1.5h|1h30m|1 hour 30 minutes|1:30:00|5,400.0 s"},
           {Unit::time, 0.03, "30ms|30 MS|.03s|0,030 sec|30000us|30000 µs|3e7ns|0.03 seconds"},
           {Unit::count, 1e6, "1000000|1,000,000|1_000_000|1 000 000|1'000'000|1000k|1M|1m|1e6"},
           {Unit::count, 1000, "1,000|1K"},
           {Unit::share, 0.5, "50%|50 %|0.5|50 percent"},
           {Unit::rate, 1e10, "10GB/s|10 gb/S|10GB"},
           {Unit::energy, 3600, "3600J|3.6 kJ|1Wh|0.0036MJ|3600000mJ|3600 joules"},
           {Unit::power, 300, "300W|0.3 kw|300 watts"}}) {
    for (const std::string& text : split(texts, "|"))
      EXPECT_NEAR(amount_in(text, unit), value, value * 1e-12) << text;
  }
}

TEST(TypedAmounts, ThatCouldMeanTwoThingsAreRefusedWithBoth) {
  for (const auto& [unit, text, cause] : std::vector<std::tuple<Unit, std::string, std::string>>{
           {Unit::count, "1.000", "may mean 1000 or 1;"},
           {Unit::time, "1,500s", "may mean 1500 or 1.5;"},
           {Unit::time, "1:30", "may mean hours or minutes"},
           {Unit::share, "50", "unless it has a %"},
           {Unit::time, "1h30", "a time such as"},
           {Unit::time, "s", "a time such as"},
           {Unit::bytes, "2 GiB 3", "a size such as"},
           {Unit::bytes, "1.2.3G", "a size such as"},
           {Unit::count, "1e999", "a count such as"}}) {
    const auto read = [&, unit = unit, text = text] { amount_in(text, unit); };
    EXPECT_THAT(read, ::testing::ThrowsMessage<std::runtime_error>(HasSubstr(cause))) << text;
  }
}

}  // namespace
}  // namespace kp::test
