#include <dlfcn.h>

#include <filesystem>

#include "support/testing.hpp"

namespace kp::test {
namespace {

Outcome under_mock_profiler(const std::string& list, const Scenario& scenario,
                            const char* roctx = "librocprofiler-sdk-roctx.so") {
  const std::string mock = test_file("libmock_profiler.so");
  const Folder rocm;
  std::filesystem::create_directory(rocm.path("lib"));
  std::filesystem::create_symlink(mock, rocm.path("lib/") + roctx);
  return Job(list)
      .set("NVTX_INJECTION64_PATH", mock)
      .set("INTEL_LIBITTNOTIFY64", mock)
      .set("INTEL_ITTNOTIFY_GROUPS", "all")
      .set("ROCM_PATH", rocm.path())
      .set("KOKKOS_TOOLS_SAMPLER_SKIP", "0")
      .play(scenario);
}

/// What the profiler received of `kinds`, as `kind text`, between commas.
std::string received(const Outcome& run, const std::string& kinds) {
  std::vector<std::string> calls;
  for (const std::string& line : lines_with(run.out, "mock|")) {
    const std::vector<std::string> parts = split(line, "|");
    if (contains(kinds, parts[2])) calls.push_back(joined({parts.begin() + 2, parts.end()}, " "));
  }
  return joined(calls, ", ");
}

void for_a_profiler(StandIn& kokkos) {
  const std::uint32_t section = kokkos.create_section("section");
  kokkos.raw.start_profile_section(section);
  kokkos.push("region");
  kokkos.kernel("N2ns1FE", 1, Kind::parallel_for, kCuda);
  kokkos.raw.stop_profile_section(section);
  kokkos.kernel("sum", 1, Kind::parallel_reduce, kCuda);
  kokkos.copy("d", "Cuda", "h", "Host", 8);
  kokkos.kernel("my fence", 1, Kind::fence, kCuda);
  kokkos.raw.profile_event("mark");
  kokkos.pop();
  std::printf("fences: %d\n", StandIn::fences());
}

void badly_nested_on_threads(StandIn& kokkos) {
  on_threads(4, [&](int) {
    for (int i = 0; i < 20; ++i) {
      kokkos.push("region");
      const std::uint64_t first = kokkos.begin("first");
      const std::uint64_t second = kokkos.begin("second");
      kokkos.end(first);
      kokkos.end(second);
      kokkos.pop();
      kokkos.pop();
    }
    kokkos.begin("left open");
  });
}

class Connectors : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (!exists(library(file()))) GTEST_SKIP() << file() << " was not built";
  }
  static std::string file() { return "kp_" + GetParam() + "_connector.so"; }
  static bool shows_everything() { return GetParam() == "nvtx" || GetParam() == "roctx"; }
};

TEST_P(Connectors, TheProfilerReceivesKokkossLabels) {
  const Outcome run =
      under_mock_profiler("kp_chain.so;kp_memory_usage.so;" + file(), for_a_profiler);
  ASSERT_TRUE(is_clean(run));
  EXPECT_THAT(
      run.out,
      ContainsRegex(
          "-{59}\nKokkosP: [A-Za-z ]+ Connector \\(sequence is 2, version: 20240906\\)\n-{59}\n"
          ".*KokkosP: Finalization of [A-Za-z ]+ Connector. Complete.\n"));
  EXPECT_THAT(run.out, HasSubstr(shows_everything() ? "fences: 0" : "fences: 4"));
  if (shows_everything()) {
    EXPECT_EQ(received(run, "push pop start stop mark"),
              "mark Kokkos::Initialization Complete, start 101 section, push region, push ns::F, "
              "pop, stop 101, "
              "push sum, pop, push deep_copy d (Cuda) <- h (Host), pop, start 102 my fence, stop "
              "102, mark mark, pop, "
              "mark Kokkos::Finalization Complete");
  } else {
    EXPECT_EQ(received(run, "push pop"),
              "push ParallelFor.ns::F, pop, push ParallelReduce.sum, pop");
  }
  const std::map<std::string, std::string> particulars{
      {"nvtx", "thread Application Main Thread, category 5, category 1, category 2, category 6"},
      {"nvtx_focused", "thread Application Main Thread, text ns::F, text sum"},
      {"roctx", ""},
      {"vtune", "mark Kokkos Initialization Complete, mark Kokkos Finalize Complete"},
      {"vtune_focused", "pause, resume, pause, resume, pause, detach"}};
  EXPECT_EQ(received(run, starts_with(GetParam(), "vtune") ? "mark pause resume detach"
                                                           : "thread category text"),
            particulars.at(GetParam()));
}

TEST_P(Connectors, WorksBehindTheSamplerAndTheLoggerAfterABlank) {
  const Outcome run =
      under_mock_profiler("kp_sampler.so;kp_kernel_logger.so; " + file(), for_a_profiler);
  EXPECT_TRUE(is_clean(run));
  EXPECT_THAT(received(run, "push"), HasSubstr("sum"));
}

TEST_P(Connectors, RangesBalanceOnEachThreadHoweverBadTheNesting) {
  std::map<std::string, int> depths;
  int pushes = 0;
  for (const std::string& line :
       lines_with(under_mock_profiler(file(), badly_nested_on_threads).out, "mock|")) {
    const std::vector<std::string> parts = split(line, "|");
    pushes += parts[2] == "push" ? 1 : 0;
    ASSERT_GE(depths[parts[1]] += parts[2] == "push" ? 1 : parts[2] == "pop" ? -1 : 0, 0);
  }
  EXPECT_EQ(pushes, shows_everything() ? 4 * 61 : 4 * 41);
  EXPECT_THAT(depths, Each(::testing::Pair(::testing::_, 0)));
}

TEST_P(Connectors, WithNoProfilerItDoesNothing) {
  const Outcome run = Job(file()).set("ROCM_PATH", "/no/such/folder").play(for_a_profiler);
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.warnings(), SizeIs(GetParam() == "roctx" ? 1 : 0));
  EXPECT_THAT(run.out, HasSubstr("fences: 0"));
}

INSTANTIATE_TEST_SUITE_P(, Connectors,
                         ::testing::Values("nvtx", "nvtx_focused", "roctx", "vtune",
                                           "vtune_focused"),
                         [](const auto& test) { return test.param; });

TEST(NvtxFocused, StartsAProfilerThatDoesNotListenToNvtx) {
  const std::string file = "kp_nvtx_focused_connector.so";
  if (!exists(library(file))) GTEST_SKIP() << file << " was not built";
  const auto load_driver = [] { dlopen(test_file("libwaiting_profiler.so").c_str(), RTLD_NOW); };
  const Outcome run = Job(file).prepared_by(load_driver).play(for_a_profiler);
  EXPECT_EQ(received(run, "resume pause"), "resume, pause, resume, pause");
}

TEST(Roctx, TheOlderLibraryWorksToo) {
  EXPECT_THAT(
      received(under_mock_profiler("kp_roctx_connector.so", for_a_profiler, "libroctx64.so"),
               "push"),
      StartsWith("push region"));
}

TEST(Roctx, ASettingPicksTheLibraryThatTheOlderProfilerHears) {
  const Folder rocm;
  for (const char* name : {"lib/librocprofiler-sdk-roctx.so", "lib/libroctx64.so"})
    rocm.write(name, read(test_file("libmock_profiler.so")));
  const auto loaded = [&](const std::string& choice) {
    const Outcome run = Job("kp_roctx_connector.so")
                            .set("ROCM_PATH", rocm.path())
                            .set("KOKKOS_TOOLS_ROCTX_LIBRARY", choice)
                            .play([](StandIn& kokkos) {
                              kokkos.kernel("k");
                              std::fputs(read("/proc/self/maps").c_str(), stderr);
                            });
    EXPECT_EQ(received(run, "push"), "push k");
    return lines_with(run.err, rocm.path());
  };
  EXPECT_THAT(loaded(""), AllOf(Not(IsEmpty()), Each(EndsWith("sdk-roctx.so"))));
  for (const std::string& choice : {std::string("libroctx64.so"), rocm.path("lib/libroctx64.so")})
    EXPECT_THAT(loaded(choice), AllOf(Not(IsEmpty()), Each(EndsWith("libroctx64.so"))));
}

class Papi : public ::testing::Test {
 protected:
  static constexpr const char* kEvent = "perf::TASK-CLOCK";  // Needs no hardware counter.

  static Outcome count_by_node(const std::string& events) {
    return Job("kp_space_time_stack.so")
        .set("KOKKOS_TOOLS_METRICS", events)
        .play([](StandIn& kokkos) {
          const std::uint64_t busy = kokkos.begin("busy");
          for (const std::clock_t start = std::clock();
               std::clock() - start < CLOCKS_PER_SEC / 20;) {
          }
          kokkos.end(busy);
          kokkos.kernel("idle");
        });
  }

  void SetUp() override {
    if (!exists(library("kp_papi_connector.so"))) GTEST_SKIP() << "KokkosTools_ENABLE_PAPI is off";
    const Outcome probe = Job().run({"papi_command_line", kEvent});
    if (!contains(probe.out, "Successfully added"))
      GTEST_SKIP() << "PAPI cannot count here: " << probe.out << probe.err;
  }

  /// How often each region was counted, on all threads.
  static std::map<std::string, int> regions_of(const Scenario& scenario) {
    const Outcome run = Job("kp_papi_connector.so").set("PAPI_EVENTS", kEvent).play(scenario);
    EXPECT_THAT(run.err, Not(HasSubstr("PAPI")));
    std::map<std::string, int> counts;
    const Json report = Json::parse(run.file(".json"));
    for (const Json& thread : report["threads"]) {
      for (const Json& region : thread["regions"])
        counts[region["name"]] += region.contains(kEvent) ? 1 : 0;
    }
    return counts;
  }
};

TEST_F(Papi, CountsKernelsRegionsCopiesAndSectionsThatOverlapThem) {
  EXPECT_EQ(regions_of(for_a_profiler),
            (std::map<std::string, int>{{"kokkosp_deep_copy", 1},
                                        {"kokkosp_parallel_for:ns::F", 1},
                                        {"kokkosp_parallel_reduce:sum", 1},
                                        {"kokkosp_profile_region:region", 2},
                                        {"section:1", 1}}));
  EXPECT_EQ(regions_of(badly_nested_on_threads)["kokkosp_parallel_for:second"], 80);
}

TEST_F(Papi, EventsAppearAsMetricsInTheProfile) {
  const Outcome run = count_by_node(std::string("cpu,NO_SUCH_EVENT,") + kEvent);
  EXPECT_TRUE(warns_once(run, {"NO_SUCH_EVENT"}));
  const double busy = node_at(profile_of(run), {"busy"})["metrics"][kEvent];
  EXPECT_GE(busy, 40e6);
  EXPECT_LT(node_at(profile_of(run), {"idle"})["metrics"][kEvent], busy);
}

TEST(Systemtap, EachProbeHasANoteWithItsArguments) {
  if (!exists(library("kp_systemtap_connector.so")))
    GTEST_SKIP() << "KokkosTools_ENABLE_SYSTEMTAP is off";
  const std::vector<std::string> notes =
      lines(Job().run({"readelf", "--notes", library("kp_systemtap_connector.so")}).out);
  std::map<std::string, std::size_t> arguments;
  for (std::size_t i = 0; i + 3 < notes.size(); ++i) {
    if (contains(notes[i], "Provider: kokkos"))
      arguments[split(notes[i + 1], " ")[1]] = split(notes[i + 3], "@").size() - 1;
  }
  EXPECT_EQ(Json(arguments), Json::parse(R"({"init_library": 4, "finalize_library": 0,
      "begin_parallel_for": 3, "end_parallel_for": 1, "begin_parallel_reduce": 3, "end_parallel_reduce": 1,
      "begin_parallel_scan": 3, "end_parallel_scan": 1, "begin_single": 3, "end_single": 1,
      "push_profile_region": 1, "pop_profile_region": 0, "allocate_data": 4, "deallocate_data": 4,
      "begin_deep_copy": 7, "end_deep_copy": 0, "create_profile_section": 2, "start_profile_section": 1,
      "stop_profile_section": 1, "destroy_profile_section": 1, "profile_event": 1})"));
}

}  // namespace
}  // namespace kp::test
