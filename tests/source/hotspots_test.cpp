#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <thread>

#include "source/support.hpp"

namespace kp::test {
namespace {

using ::testing::DoubleNear;

void filter_system_calls(std::vector<sock_filter> steps) {
  const sock_fprog filter{static_cast<std::uint16_t>(steps.size()), steps.data()};
  require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
              prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0,
          "a filter is set");
}

/// As a container does.
void forbid(std::uint32_t call) {
  filter_system_calls({BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                       BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
                       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)});
}

void refuse_events_of_other_threads(std::uint32_t error) {
  filter_system_calls(
      {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
       BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 3),
       BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[1])),
       BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, static_cast<std::uint32_t>(getpid()), 1, 0),
       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)});
}

/// Root then sees no more of the system than a user does.
void become_ordinary() {
  constexpr int kPerformanceMonitoring = 38;
  for (const int capability : {CAP_SYS_ADMIN, kPerformanceMonitoring})
    prctl(PR_CAPBSET_DROP, capability, 0, 0, 0);
}

void keep_to_one_processor() {
  cpu_set_t mask;
  CPU_ZERO(&mask);
  CPU_SET(sched_getcpu(), &mask);
  sched_setaffinity(0, sizeof(mask), &mask);
}

Job machine_that_allows(const std::string& method) {
  return Job().prepared_by([method] {
    if (method == "user") become_ordinary();
    if (method == "timers" || method == "nothing") forbid(SYS_perf_event_open);
    if (method == "nothing") forbid(SYS_timer_create);
  });
}

Outcome sampled(const Job& job, std::vector<std::string> words) {
  words.insert(words.begin(), test_file("planted_spots"));
  Outcome run = job.run(kp_run({"--hotspots", "-o", "."}, words));
  EXPECT_EQ(run.status, 0) << run.err;
  return run;
}

double time_where(const Json& functions, const std::string& key, const std::string& value) {
  double time = 0;
  for (const Json& it : functions) time += it.at(key) == value ? it.at("time").get<double>() : 0;
  return time;
}

class Hotspots : public ::testing::TestWithParam<std::string> {
 protected:
  static Job job() { return machine_that_allows(GetParam()); }

  void SetUp() override {
    if (KP_IS_SANITIZED && GetParam() == "timers")
      GTEST_SKIP() << "a sanitizer holds signals back until its next look at the thread";
  }
};

TEST_P(Hotspots, NameTheFunctionsOfEachRegionAndTheLinesOfEachKernel) {
  const Outcome run = sampled(job(), {"phases"});
  EXPECT_THAT(run.warnings(), IsEmpty());
  EXPECT_TRUE(fits_the_schema(run));
  const Json spots = json_report(run).at("hotspots");
  const Json& functions = spots.at("functions");
  EXPECT_THAT(time_where(functions, "name", "parse_numbers"), DoubleNear(0.3, 0.06));
  EXPECT_THAT(time_where(functions, "name", "sort_cells"), DoubleNear(0.1, 0.04));
  const Json parsing = item_with(functions, "name", "parse_numbers");
  EXPECT_EQ(parsing.at("path"), "set-up");
  EXPECT_EQ(parsing.at("callers").at(0), "read_mesh");

  const Json waiting = item_with(functions, "activity", "blocked");
  EXPECT_EQ(waiting.at("path"), "output");
  EXPECT_THAT(waiting.at("time").get<double>(), DoubleNear(0.3, 0.1));
  EXPECT_THAT(sources_of(waiting), ElementsAre(marked_line("sleep", "planted_spots.cpp")));

  const Json kernel = item_with(spots.at("kernels"), "name", "solve");
  EXPECT_THAT(kernel.at("cpu_time").get<double>(), DoubleNear(0.2, 0.05));
  EXPECT_THAT(sources_of(kernel.at("lines").at(0)),
              ElementsAre(marked_line("burn", "planted_spots.cpp")));
  EXPECT_THAT(run.err, AllOf(HasSubstr("parse_numbers <- read_mesh"), HasSubstr("(blocked)")));
}

TEST_P(Hotspots, KeepTheWorkOfOtherThreadsApart) {
  const Json spots = json_report(sampled(job(), {"helper-thread"})).at("hotspots");
  EXPECT_EQ(item_with(spots.at("other_threads"), "name", "compress_output").at("path"), "output");
  EXPECT_EQ(time_where(spots.at("functions"), "name", "compress_output"), 0);
}

TEST_P(Hotspots, CountTimeInTheSystem) {
  const Json spots = json_report(sampled(job(), {"system-calls"})).at("hotspots");
  EXPECT_THAT(time_where(spots.at("functions"), "path", "reading"), DoubleNear(0.32, 0.08));
}

TEST_P(Hotspots, LeaveTheProgramsOwnTimerAlone) {
  EXPECT_THAT(sampled(job(), {"own-timer"}).warnings(), IsEmpty());
}

// KP_TROUBLE_SECONDS makes it as long as one likes.
TEST_P(Hotspots, HarmNoAllocationLoadingForkExceptionOrSleepAtTheHighestRate) {
  const char* seconds = std::getenv("KP_TROUBLE_SECONDS");
  const Outcome run = sampled(job().set("KOKKOS_TOOLS_HOTSPOTS_RATE", "10000"),
                              {"trouble", seconds != nullptr ? seconds : "2"});
  EXPECT_GT(time_where(json_report(run).at("hotspots").at("functions"), "path", "trouble"), 0.2);
}

INSTANTIATE_TEST_SUITE_P(, Hotspots, ::testing::Values("anything", "user", "timers"),
                         [](const auto& test) { return test.param; });

TEST(Sampling, WarnsOnceWhereItCannotBeHad) {
  const Outcome run = sampled(machine_that_allows("nothing"), {"phases"});
  EXPECT_THAT(run.warnings(), ElementsAre(HasSubstr("perf_event_paranoid")));
  const Json report = json_report(as_if_quiet(run));
  EXPECT_TRUE(report.at("hotspots").is_null());
  EXPECT_THAT(finding(report, "outside-kokkos").at("cure"), HasSubstr("--hotspots"));
}

TEST(Sampling, WarnsOfAThreadThatItMissesButNotOfOneThatIsEnding) {
  if (syscall(SYS_perf_event_open, nullptr, 0, -1, -1, 0) < 0 && errno != EFAULT)
    GTEST_SKIP() << "this machine has no perf events";
  const auto warnings_after = [](std::uint32_t error) {
    return Job("kp_hotspots.so")
        .with_real_clock()
        .prepared_by([&] {
          refuse_events_of_other_threads(error);
          std::thread(pause).detach();
        })
        .play([](StandIn&) {})
        .warnings();
  };
  EXPECT_THAT(warnings_after(EMFILE), ElementsAre(HasSubstr("some threads are not sampled")));
  EXPECT_THAT(warnings_after(ESRCH), IsEmpty());
}

TEST(Sampling, GivesWayToAProgramThatTakesItsSignal) {
  EXPECT_THAT(sampled(machine_that_allows("timers"), {"takes-the-signal"}).warnings(),
              ElementsAre(HasSubstr("SIGURG")));
}

TEST(Sampling, NamesTheHotFunctionInTheFinding) {
  EXPECT_THAT(
      finding(json_report(as_if_quiet(sampled(Job(), {"phases"}))), "outside-kokkos").dump(),
      HasSubstr("of that is in parse_numbers, at planted_spots.cpp:"));
}

TEST(Sampling, WithNoProfileSaysWhatIsMissing) {
  EXPECT_THAT(Job("kp_hotspots.so").play([](StandIn&) {}).out, HasSubstr("KOKKOS_TOOLS_PROFILE=1"));
}

class SampledTeam : public ::testing::Test {
 protected:
  static Outcome run_of(const std::string& scenario, Job job = Job()) {
    return sampled(job.set("OMP_NUM_THREADS", "2"), {scenario});
  }
  static Json report_of(const std::string& scenario) {
    return json_report(as_if_quiet(run_of(scenario)));
  }

  void SetUp() override {
    if (KP_IS_SANITIZED) GTEST_SKIP() << "sanitizers do not know GCC's OpenMP runtime";
  }
};

TEST_F(SampledTeam, AKernelWithAllItsWorkOnOneThreadIsFoundAndItsMendedTwinIsNot) {
  const Json report = report_of("uneven");
  const std::vector<double> work = report["hotspots"]["kernels"][0].at("work_by_thread");
  EXPECT_THAT(work, ElementsAre(DoubleNear(0, 0.03), DoubleNear(0.4, 0.06)));
  EXPECT_THAT(finding(report, "uneven-threads").at("evidence"),
              StartsWith("In \"rows\", thread 1 of 2 does "));
  EXPECT_TRUE(finding(report_of("even"), "uneven-threads").is_null());
}

TEST_F(SampledTeam, TwoThreadsOnOneProcessorAreFound) {
  const Json report = json_report(run_of("even", Job().prepared_by(keep_to_one_processor)));
  EXPECT_THAT(finding(report, "crowded-cores").at("evidence"),
              StartsWith("2 threads may run only on processor"));
}

}  // namespace
}  // namespace kp::test
