// One table of faults, against every declared tool, a chain of all, and the single library.
#include <sys/resource.h>
#include <sys/wait.h>

#include <cfenv>
#include <iostream>
#include <thread>

#include "subjects.hpp"
#include "timer_data.hpp"

namespace kp::test {
namespace {

struct Fault {
  const char* name;
  Scenario scenario;
  /// What the one warning says; with several tools, some warning.
  const char* warning = nullptr;
  std::function<void(Job&)> prepare = nullptr;
  bool can_write = true;
  int status = 0;
};

void stays_flat(const std::function<void()>& round, std::size_t slack) {
  const auto heap_after = [&](int rounds) {
    for (; rounds > 0; --rounds) round();
    return heap_bytes();
  };
  const std::size_t warm = heap_after(2000);
  require(heap_after(6000) <= warm + slack, "memory stays flat");
}

struct DecimalComma : std::numpunct<char> {
  char do_decimal_point() const override { return ','; }
  std::string do_grouping() const override { return "\1"; }
};

std::vector<Fault> all_faults() {
  const auto nothing = [](StandIn&) {};
  return {
      {"LaterInterfaceVersion", nothing, nullptr,
       [](Job& job) {
         job.with_options({{}, 20990101, "Serial", "9.0"});
       }},
      {"ExtraPop", [](StandIn& it) { it.pop(); }, "popRegion"},
      {"RegionLeftOpen", [](StandIn& it) { it.push("open"); }, "\"open\""},
      {"KernelNeverEnds", [](StandIn& it) { it.begin("threw"); }, "\"threw\""},
      {"EndsOutOfOrder",
       [](StandIn& it) {
         const std::uint64_t first = it.begin("first");
         const std::uint64_t second = it.begin("second");
         it.end(first);
         it.end(second);
       },
       "\"second\""},
      {"CopyEndWithoutBegin", [](StandIn& it) { it.raw.end_deep_copy(); }, "deep copy"},
      {"UnknownFree", [](StandIn& it) { it.free("stranger", 0x8, 8); }, "\"stranger\""},
      {"UnknownSection", [](StandIn& it) { it.raw.stop_profile_section(77); }, "section 77"},
      {"OddLabels",
       [](StandIn& it) {
         for (const std::string& label :
              {std::string(), std::string(100000, 'x'), std::string("\"\\\n\t\x1b{}%s"),
               std::string("\xff\xc2")}) {
           it.push(label);
           it.kernel(label);
           it.allocate(label, 0x300, 8);
           it.copy(label, "Host", "h", "Host", 8);
           it.free("cut short", 0x300, 8);
           it.raw.profile_event(label.c_str());
           it.pop();
         }
         it.raw.profile_event(nullptr);
       }},
      {"OddSpacesAndDevices",
       [](StandIn& it) {
         for (int i = 0; i < 20; ++i) it.allocate("v", 0x300, 8, "a/\"b " + std::to_string(i));
         it.allocate("v", 0x300, 8, std::string(63, 'S'));
         it.allocate("null", 0, 0, "HIPManaged");
         it.kernel("k", 1, Kind::single, 0x7f123456);
         it.kernel("f", 1, Kind::fence, 0x02ffffff);
       }},
      {"Threads",
       [](StandIn& it) {
         on_threads(4, [&](int thread) {
           for (std::uintptr_t i = 0, at = 0x1000U << static_cast<unsigned>(thread); i < 50; ++i) {
             it.push("r");
             it.allocate("v", at, 8, "Threads");
             it.kernel("k");
             it.free("v", at, 8, "Threads");
             it.pop();
           }
         });
       }},
      {"EventsAfterFinalize",
       [](StandIn& it) {
         it.finalize();
         it.kernel("witness");
         it.finalize();
       }},
      {"ExitWithoutFinalize", [](StandIn&) { std::exit(3); }, "without Kokkos::finalize", nullptr,
       true, 3},
      {"ForkedChildExits",
       [](StandIn& it) {
         // A sanitizer's locks stay taken in the child if a trace's thread is still starting.
         if (KP_IS_SANITIZED) usleep(200'000);
         if (fork() == 0) {
           alarm(30);
           it.kernel("witness");
           std::exit(0);
         }
         int status = 1;
         wait(&status);
         require(status == 0, "the child ends well");
       }},
      {"ProgramStateIsUntouched",
       [](StandIn& it) {
         std::locale::global(std::locale(std::locale::classic(), new DecimalComma));
         std::cout.imbue(std::locale());
         std::cout << std::hex;
         feenableexcept(FE_DIVBYZERO | FE_INVALID);
         std::srand(7);  // NOLINT(cert-msc51-cpp)
         const int expected = std::rand();
         std::srand(7);  // NOLINT(cert-msc51-cpp)
         errno = EDOM;
         it.kernel("new", 0);
         it.allocate("new", 0x300, 8, "New");
         it.finalize();
         require(
             errno == EDOM && std::rand() == expected && (std::cout.flags() & std::ios::hex) != 0,
             "errno, rand and flags");
       }},
      {"UnwritableFolder", nothing, "/dev/null/out",
       [](Job& job) { job.set("KOKKOS_TOOLS_OUTPUT_DIR", "/dev/null/out"); }, false},
      {"FullDisk",
       [](StandIn& it) {
         for (int i = 0; i < 3000; ++i) it.kernel(std::to_string(i), 0);
       },
       "File too large",
       [](Job& job) {
         job.set("KOKKOS_TOOLS_LOGGER_FILE", "log")
             .set("KOKKOS_TOOLS_STACK_REPORT", "0")
             .prepared_by([] {
               const rlimit limit{60000, 60000};
               setrlimit(RLIMIT_FSIZE, &limit);
             });
       },
       false},
      {"SteadyState",
       [](StandIn& it) {
         stays_flat(
             [&] {
               it.push("r");
               it.allocate("v", 0x300, 8, "Steady");
               it.kernel("k", 0);
               it.free("v", 0x300, 8, "Steady");
               it.pop();
             },
             100'000);
       }},
  };
}

/// Every fault comes after these, so each tool has known figures to get right.
void witness(StandIn& kokkos) {
  kokkos.push("witness region");
  kokkos.allocate("witness view", 0x100, 3 * kMiB, "Witness");
  for (int i = 0; i < 3; ++i) kokkos.kernel("witness", 2);
  kokkos.pop();
}

void expect_right_figures(const Subject& subject, const Outcome& run) {
  if (subject.has("kp_space_time_stack")) {
    EXPECT_EQ(node_at(profile_of(run), {"witness region", "witness"})["time"], 0.006);
    EXPECT_THAT(lines_with(run.out, "------ 3 witness [for]"), SizeIs(2));
  }
  if (subject.has("kp_kernel_timer")) {
    const std::vector<TimerEntry> entries = from_dat(run.file(".dat")).entries;
    EXPECT_THAT(entries, Contains(AllOf(::testing::Field(&TimerEntry::label, "witness"),
                                        ::testing::Field(&TimerEntry::calls, 3))));
  }
  if (subject.has("kp_kernel_logger")) {
    EXPECT_THAT(lines_with(run.out + '\n', "KokkosP:       witness"), SizeIs(3));
  }
  if (subject.has("kp_memory_usage") || subject.has("kp_memory_events")) {
    EXPECT_THAT(lines_with(run.file("-Witness.memspace_usage"), "0.000000 3.0 3.0 "), SizeIs(1));
  }
  if (subject.has("kp_chrome_tracing")) {
    EXPECT_THAT(lines_with(run.file("-0.json"), R"("witness", "cat")"),
                AllOf(SizeIs(3), Each(HasSubstr(R"("dur": 2000.000)"))));
  }
  if (subject.has("kp_perfetto_connector")) {
    EXPECT_EQ(Job()
                  .run({"sh", "-c", R"(protoc --decode_raw < "$0" | grep -c '23: "witness"')",
                        run.files(".pftrace").at(0)})
                  .out,
              "3\n");
  }
}

void expect_the_warning(const Fault& fault, const Subject& subject, const Outcome& run) {
  // A tool may have its own reason to warn, such as an absent profiler; and one that ignores the
  // faulty event has none.
  std::vector<std::string> warnings;
  for (const std::string& warning : run.warnings()) {
    if (is_emulated() && contains(warning, "the tools' thread fell behind")) continue;
    if (replaced(warning, "no device times|no ROCTx|MPI is not|PAPI|no tool follows", "") ==
        warning)
      warnings.push_back(warning);
  }
  const bool must_warn = fault.warning != nullptr && subject.tools.size() > 1;
  EXPECT_THAT(warnings, SizeIs(AllOf(Ge(must_warn ? 1 : 0), Le(fault.warning != nullptr ? 1 : 0))));
  if (fault.warning != nullptr) {
    EXPECT_THAT(warnings, Each(HasSubstr(fault.warning)));
  }
}

class Faults : public ::testing::TestWithParam<std::size_t> {};

TEST_P(Faults, HarmNeitherTheProgramNorTheFigures) {
  const Fault fault = all_faults()[GetParam()];
  for (Subject subject : all_subjects()) {
    SCOPED_TRACE(subject.name);
    // PAPI keeps a record of each call, and writes and forks by its own rules.
    if (!fault.can_write || contains("SteadyState ForkedChildExits", fault.name))
      subject.drop("kp_papi_connector");
    // A sanitizer's allocator, unlike the C library's, stays locked in a child if another thread
    // held it at the fork. The plain build covers these tools.
    if (KP_IS_SANITIZED && contains("ForkedChildExits", fault.name)) {
      subject.drop("kp_hotspots");
      subject.drop("kp_resource_monitor");
      subject.drop("kp_watch");
    }
    if (subject.tools.empty()) continue;
    Job job = subject.job();
    if (fault.prepare) fault.prepare(job);
    const Outcome run = job.play([&](StandIn& kokkos) {
      witness(kokkos);
      fault.scenario(kokkos);
    });
    ASSERT_EQ(run.status, fault.status) << run.err;
    expect_the_warning(fault, subject, run);
    for (const std::string& file : run.files(".json"))
      EXPECT_TRUE(Json::accept(read(file))) << file;
    EXPECT_THAT(run.files(".tmp"), IsEmpty());
    if (fault.can_write) {
      expect_right_figures(subject, run);
    } else if (subject.has("kp_kernel_timer")) {
      EXPECT_THAT(run.out, Not(HasSubstr("written")));
      EXPECT_THAT(run.err, HasSubstr("- witness\n"));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, Faults, ::testing::Range<std::size_t>(0, all_faults().size()),
                         [](const auto& test) { return all_faults()[test.param].name; });

TEST(EveryTool, IsSilentOnARankThatIsLeftOut) {
  for (const Subject& subject : all_subjects()) {
    const Outcome run =
        subject.job().set("KOKKOS_TOOLS_RANKS", "0-3, 17").set("PMI_RANK", "4").play(witness);
    EXPECT_EQ(run.out + run.err, "") << subject.name;
    EXPECT_THAT(run.files(), IsEmpty()) << subject.name;
  }
  const Subject all = all_subjects().back();
  expect_right_figures(all, all.job().set("KOKKOS_TOOLS_RANKS", "0,17").play(witness));
}

TEST(Scale, DeepRegionsManyLabelsAndManyViewsStayInProportion) {
  constexpr std::uintptr_t kCount = KP_IS_SANITIZED ? 2000 : 100000;
  const Outcome run = Job("kp_space_time_stack.so;kp_kernel_timer.so;kp_memory_usage.so")
                          .with_profile()
                          .set("KOKKOS_TOOLS_MAX_PATHS", "300000")
                          .play([](StandIn& kokkos) {
                            for (std::uintptr_t i = 0; i < kCount; ++i)
                              kokkos.kernel("label " + std::to_string(i), 0.001);
                            for (std::uintptr_t i = 0; i < kCount; ++i) kokkos.push("deep");
                            for (std::uintptr_t i = 1; i <= kCount / 5; ++i)
                              kokkos.allocate("v", i * 0x100, 1024);
                            kokkos.kernel("innermost", 1000);
                            for (std::uintptr_t i = 0; i < kCount; ++i) kokkos.pop();
                          });
  ASSERT_TRUE(is_clean(run));
  EXPECT_THAT(run.out, AllOf(HasSubstr("deeper levels are left out"),
                             HasSubstr(formatted("ALLOCATED: {}.0 kB", kCount / 5)),
                             HasSubstr(formatted("- deep\n (Region)   1.000000 {} ", kCount))));
  EXPECT_LT(run.out.size(), 100 * kCount + 500'000);
  EXPECT_THAT(Job().run({program("kp"), "report", run.path()}).out, HasSubstr("innermost"));
}

}  // namespace
}  // namespace kp::test
