#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <csetjmp>
#include <csignal>
#include <iostream>
#include <protozero/pbf_reader.hpp>
#include <random>
#include <thread>

#include "formats/profile/profile_json.hpp"
#include "inputs/flight_record.hpp"
#include "runtime/base/clock.hpp"
#include "runtime/base/signal_name.hpp"
#include "runtime/io/process.hpp"
#include "subjects.hpp"
#include "timer_data.hpp"

namespace kp::test {
namespace {

Job watched(const std::string& tools) {
  return Job(tools).with_profile().set("KOKKOS_TOOLS_SIGNALS", "1");
}

Job every_tool_watched() {
  Subject all = all_subjects().back();
  all.drop("kp_papi_connector");  // PAPI writes only at exit.
  return all.job().set("KOKKOS_TOOLS_SIGNALS", "1");
}

Outcome signalled(const Job& job, int signal, const Scenario& scenario) {
  const RunningJob running = job.start(scenario);
  running.wait_for_output("waiting");
  kill(running.pid(), signal);
  return running.finish();
}

void stuck_in_a_kernel(StandIn& kokkos) {
  kokkos.push("solve");
  kokkos.allocate("v", 0x100, kMiB);
  kokkos.begin("stuck");
  pass(5);
  wait_to_be_killed();
}

TEST(Signals, EveryToolReportsAndThenTheSignalActs) {
  for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGXCPU}) {
    const Outcome run =
        signalled(every_tool_watched().prepared_by([&] { std::signal(signal, SIG_DFL); }), signal,
                  stuck_in_a_kernel);
    EXPECT_EQ(run.status, 128 + signal);
    EXPECT_EQ(profile_of(run)["run"]["partial"], true);
    EXPECT_EQ(node_at(profile_of(run), {"solve", "stuck"})["time"], 0.005);
    EXPECT_THAT(lines_with(run.out, "PARTIAL"), SizeIs(Ge(5)));
    for (const char* file :
         {".mem_events", ".memspace_usage", ".memspace_transfers", "-0.json", ".pftrace"}) {
      EXPECT_THAT(run.file(file), HasSubstr("PARTIAL")) << file;
    }
    EXPECT_EQ(read_flight_record(run.file(".kp_flight")).threads.at(0).open.at(1).label, "stuck");
  }
}

TEST(Signals, NothingIsInstalledUnlessAskedAndIgnoredOnesStayIgnored) {
  EXPECT_THAT(
      signalled(Job("kp_space_time_stack.so").with_profile(), SIGTERM, stuck_in_a_kernel).files(),
      IsEmpty());
  const Outcome ignored = watched("kp_space_time_stack.so")
                              .prepared_by([] { std::signal(SIGINT, SIG_IGN); })
                              .play([](StandIn&) { std::raise(SIGINT); });
  EXPECT_TRUE(is_clean(ignored));
  EXPECT_THAT(ignored.out, Not(HasSubstr("PARTIAL")));
}

std::atomic<int> g_handler_calls{0};

TEST(Signals, TheProgramsOwnHandlerRunsOnceAndTheRunGoesOn) {
  const Outcome run = watched("kp_space_time_stack.so")
                          .prepared_by([] { std::signal(SIGTERM, [](int) { ++g_handler_calls; }); })
                          .play([](StandIn& kokkos) {
                            kokkos.kernel("before");
                            std::raise(SIGTERM);
                            while (g_handler_calls == 0) std::this_thread::yield();
                            kokkos.kernel("after");
                            kokkos.finalize();
                            require(g_handler_calls == 1, "it ran once");
                          });
  EXPECT_TRUE(is_clean(run));
  EXPECT_THAT(lines_with(run.out, "PARTIAL"), SizeIs(1));
  EXPECT_EQ(profile_of(run)["run"]["partial"], false);
  EXPECT_EQ(node_at(profile_of(run), {"after"})["calls"], 1);
}

TEST(Signals, OneToTheProcessGroupRunsTheHandlerOnceAsleepOrBusy) {
  for (const int signal : {SIGTERM, SIGHUP, SIGUSR1}) {
    for (const bool is_busy : {false, true}) {
      const RunningJob job =
          watched("kp_space_time_stack.so")
              .with_real_clock()
              .prepared_by([&] { std::signal(signal, [](int) { ++g_handler_calls; }); })
              .start([&](StandIn& kokkos) {
                const auto work_or_sleep = [&] {
                  is_busy ? kokkos.kernel("k") : static_cast<void>(usleep(50'000));
                };
                std::cout << "waiting" << std::endl;
                while (g_handler_calls == 0) work_or_sleep();
                for (const Nanoseconds start = now(); seconds(now() - start) < 0.2;)
                  work_or_sleep();
                kokkos.finalize();
                require(g_handler_calls == 1, "it ran once");
              });
      job.wait_for_output("waiting");
      kill(-job.pid(), signal);
      const Outcome run = job.finish();
      EXPECT_TRUE(is_clean(run)) << signal << ' ' << is_busy;
      EXPECT_THAT(lines_with(run.out, "PARTIAL"), SizeIs(signal == SIGUSR1 ? 0 : 1));
    }
  }
}

TEST(Signals, OneThatComesJustBeforeTheEndStillDecidesTheStatus) {
  EXPECT_EQ(watched("kp_space_time_stack.so").play([](StandIn&) { std::raise(SIGTERM); }).status,
            128 + SIGTERM);
}

TEST(Signals, AReportThatHangsDoesNotKeepTheSignalBack) {
  const Outcome run = signalled(watched("kp_space_time_stack.so")
                                    .with_real_clock()
                                    .set("KOKKOS_TOOLS_SIGNAL_DEADLINE", "0.1"),
                                SIGTERM, [](StandIn&) {
                                  flockfile(stdout);
                                  wait_to_be_killed();
                                });
  EXPECT_EQ(run.status, 128 + SIGTERM);
}

class Crash : public ::testing::TestWithParam<int> {};

TEST_P(Crash, NamesEachThreadsFramesAndSavesTheLogs) {
  const int signal = GetParam();
  const Outcome run = every_tool_watched()
                          .prepared_by([&] { std::signal(signal, SIG_DFL); })
                          .play([&](StandIn& kokkos) {
                            kokkos.push("main region");
                            for (std::uintptr_t i = 1; i <= 3; ++i)
                              kokkos.allocate("v", i * 0x100, kMiB);
                            std::thread([&] {
                              kokkos.begin("faulty");
                              std::raise(signal);
                            }).join();
                          });
  EXPECT_EQ(run.status, 128 + signal);
  EXPECT_THAT(
      run.err,
      ContainsRegex(
          "\\[region\\] main region\n.*got the signal[^\n]*\nKokkosP:   \\[for\\] faulty\n"));
  EXPECT_THAT(run.out, EndsWith("faulty\n"));
  EXPECT_THAT(lines_with(run.file(".mem_events"), " Allocate "), SizeIs(3));
  EXPECT_THAT(lines_with(Json::parse(run.file("-0.json")).dump(0), "Host memory"), SizeIs(3));
}

INSTANTIATE_TEST_SUITE_P(Signals, Crash, ::testing::Values(SIGSEGV, SIGBUS, SIGFPE, SIGABRT),
                         [](const auto& it) { return std::string(signal_name(it.param)); });

TEST(Signals, ACrashReachesTheProgramsOwnHandler) {
  const Outcome handled = watched("kp_space_time_stack.so")
                              .prepared_by([] { std::signal(SIGSEGV, [](int) { _exit(42); }); })
                              .play([](StandIn&) { std::raise(SIGSEGV); });
  EXPECT_EQ(handled.status, 42);
}

sigjmp_buf g_recovery;
std::atomic<bool> g_recovers{true};

Outcome crashing_after(int recoveries) {
  return watched("kp_space_time_stack.so")
      .prepared_by([] {
        std::signal(SIGABRT, SIG_DFL);
        std::signal(SIGSEGV, [](int) { g_recovers ? siglongjmp(g_recovery, 1) : std::abort(); });
      })
      .play([&](StandIn& kokkos) {
        kokkos.push("innocent");
        for (static int done = 0; done < recoveries; ++done) {
          if (sigsetjmp(g_recovery, 1) == 0) std::raise(SIGSEGV);
        }
        kokkos.pop();
        kokkos.begin("guilty");
        g_recovers = false;
        std::raise(SIGSEGV);
      });
}

TEST(Signals, ACrashAfterOneThatTheProgramRecoveredFromIsReportedToo) {
  const Outcome run = crashing_after(1);
  EXPECT_EQ(run.status, 128 + SIGABRT);
  EXPECT_THAT(run.err, ContainsRegex("SIGSEGV[^\n]*handler runs next.*innocent.*SIGSEGV.*guilty"));

  const Outcome often = crashing_after(1000);
  EXPECT_THAT(lines_with(often.err, "innocent"), SizeIs(20));
  EXPECT_THAT(often.err, ContainsRegex("not reported.*SIGABRT.*guilty"));
}

TEST(Checkpoints, KpReportsOnARunningJobAndAfterSigkill) {
  const RunningJob job =
      Job("kp_space_time_stack.so").set("KOKKOS_TOOLS_CHECKPOINT", "0.01").start(stuck_in_a_kernel);
  const auto report = [&] { return Job().run({program("kp"), "report", job.folder().path()}).out; };
  job.wait_for_output("waiting");
  for (int tries = 0; tries < 1000 && !contains(report(), "5.00 ms  stuck"); ++tries) {
  }
  kill(job.pid(), SIGKILL);
  job.finish();
  EXPECT_THAT(report(), AllOf(HasSubstr("Partial: a checkpoint"), HasSubstr("5.00 ms  stuck")));
}

TEST(Checkpoints, LaunchesGoOnWhileOneIsBeingWritten) {
  const Outcome run =
      Job("kp_space_time_stack.so").set("KOKKOS_TOOLS_CHECKPOINT", "0.2").play([](StandIn& kokkos) {
        // The profile's draft becomes a pipe that is too small for it, and that nobody reads.
        const std::string draft =
            formatted("{}.kp.json.{}.tmp", Process::current().file_stem(), getpid());
        for (int i = 0; i < 2000; ++i) kokkos.kernel(std::to_string(i));
        while (mkfifo(draft.c_str(), 0600) != 0) usleep(1000);
        pollfd pipe{open(draft.c_str(), O_RDONLY | O_NONBLOCK), POLLIN, 0};
        require(poll(&pipe, 1, 60'000) == 1, "a checkpoint begins");
        kokkos.kernel("meanwhile");
        _exit(0);
      });
  EXPECT_TRUE(is_clean(run));
}

TEST(Checkpoints, LogsKeepEveryRecordOnceAndInOrder) {
  const Outcome run =
      Job("kp_memory_events.so").set("KOKKOS_TOOLS_CHECKPOINT", "0.01").play([](StandIn& kokkos) {
        for (int i = 0; i < 5000; ++i) {
          kokkos.allocate(std::to_string(i), 0x100 * (i + 1), 8);
          if (i % 100 == 0) usleep(2000);
        }
        while (!contains(read(Process::current().file_stem() + ".mem_events"), " 4999\n"))
          usleep(1000);
        _exit(0);
      });
  const std::vector<std::string> rows = lines_with(run.file(".mem_events"), " Allocate ");
  ASSERT_THAT(rows, SizeIs(5000));
  for (std::size_t i = 0; i < rows.size(); ++i) ASSERT_THAT(rows[i], EndsWith(formatted(" {}", i)));
}

void busy_threads(StandIn& kokkos) {
  on_threads(4, [&](int thread) {
    if (thread == 0) wait_to_be_killed();
    for (std::uintptr_t at = 0x100U << static_cast<unsigned>(thread);; usleep(20)) {
      kokkos.push("r");
      kokkos.allocate("v", at, 8);
      kokkos.kernel("k");
      kokkos.free("v", at, 8);
      kokkos.pop();
    }
  });
}

/// SIGKILL can cut a write inside a packet, and a reader then takes those before it.
std::string whole_packets(const std::string& trace) {
  protozero::pbf_reader packets(trace);
  std::size_t end = 0;
  try {
    for (; packets.next(); end = trace.size() - packets.length()) packets.skip();
  } catch (const protozero::end_of_buffer_exception&) {
    EXPECT_LT(trace.size() - end, 200) << "more than one packet is damaged";
  }
  return trace.substr(0, end);
}

class KilledAtRandom : public ::testing::TestWithParam<int> {};

TEST_P(KilledAtRandom, LeavesNoHangAndNoUnreadableFile) {
  const int signal = GetParam();
  std::mt19937 random(1);  // NOLINT(cert-msc51-cpp)
  for (int round = 0; round < (KP_IS_SANITIZED ? 5 : 100); ++round) {
    const RunningJob job = every_tool_watched()
                               .with_real_clock()
                               .set("KOKKOS_TOOLS_CHECKPOINT", "0.01")
                               .set("KOKKOS_TOOLS_LOGGER_FILE", "log")
                               .start(busy_threads);
    job.wait_for_output("waiting");
    usleep(static_cast<unsigned>(random() % 25000));
    kill(job.pid(), signal);
    const Outcome run = job.finish();
    ASSERT_EQ(run.status, 128 + signal) << run.err;

    for (const std::string& file : run.files(".kp.json"))
      EXPECT_NO_THROW(profile_from_json(read(file)));
    EXPECT_NO_THROW(read_flight_record(run.file(".kp_flight")));
    const std::string trace = run.file("-0.json");
    // The trace format lets the closing bracket be missing.
    EXPECT_TRUE(Json::accept(trace) || (signal == SIGKILL && Json::accept(trace + ']')));
    const std::string packets = run.file(".pftrace");
    const std::string kept =
        run.write("kept", signal == SIGKILL ? whole_packets(packets) : packets);
    EXPECT_EQ(Job().run({"sh", "-c", R"(protoc --decode_raw < "$0" > /dev/null)", kept}).status, 0);
    if (signal == SIGKILL) continue;
    EXPECT_EQ(profile_of(run)["run"]["ending"], "signal");
    EXPECT_NO_THROW(from_dat(run.file(".dat")));
  }
}

INSTANTIATE_TEST_SUITE_P(, KilledAtRandom, ::testing::Values(SIGTERM, SIGKILL));

}  // namespace
}  // namespace kp::test
