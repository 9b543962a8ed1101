#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/io/process.hpp"
#include "support/testing.hpp"

namespace kp::test {
namespace {

Job logger() { return Job("kp_kernel_logger.so"); }

void rare_events(StandIn& kokkos) {
  const std::uint32_t section = kokkos.create_section("s");
  kokkos.raw.start_profile_section(section);
  kokkos.raw.stop_profile_section(section);
  kokkos.raw.destroy_profile_section(section);
  kokkos.raw.profile_event("m");
  kokkos.raw.dual_view_modify("d", address(0x10), false);
  kokkos.raw.dual_view_sync("d", address(0x20), true);
}

TEST(KernelLogger, PrintsEachEventInItsFixedForm) {
  const Outcome run = logger().play([](StandIn& kokkos) {
    kokkos.push("outer");
    kokkos.push("inner");
    const std::uint64_t sum = kokkos.begin("sum", Kind::parallel_reduce, kOpenMp);
    kokkos.kernel("wait", 1, Kind::fence, 0x01000000);
    kokkos.end(sum, Kind::parallel_reduce);
    kokkos.pop();
    kokkos.pop();
    kokkos.allocate("v", 0xabc0, 64, "Cuda");
    kokkos.copy("v", "Cuda", "Scalar", "Host", 64);
    kokkos.free("v", 0xabc0, 64, "Cuda");
    kokkos.kernel("one", 1, Kind::single);
    rare_events(kokkos);
  });
  EXPECT_EQ(run.out,
            R"(KokkosP: Kernel Logger Library Initialized (sequence is 0, version: 20240906)
KokkosP: Entering profiling region: outer
KokkosP: Entering profiling region: inner
KokkosP: Executing parallel-reduce kernel on device (OpenMP Instance 1) with unique execution identifier 0
KokkosP: outer
KokkosP:   inner
KokkosP:         sum
KokkosP: Executing fence on device (OpenMP All Instances) with unique execution identifier 1
KokkosP: outer
KokkosP:   inner
KokkosP:         wait
KokkosP: Execution of fence 1 is completed.
KokkosP: Execution of kernel 0 is completed.
KokkosP: Exiting profiling region: inner
KokkosP: Exiting profiling region: outer
KokkosP: Allocate<Cuda> name: v pointer: 0xabc0 size: 64
KokkosP: DeepCopy<Cuda,Host> DST(name: v pointer: 0xd000) SRC(name: Scalar pointer 0xf000) Size: 64
KokkosP: Deallocate<Cuda> name: v pointer: 0xabc0 size: 64
KokkosP: Executing single kernel on device (Serial Instance 1) with unique execution identifier 2
KokkosP:     one
KokkosP: Execution of kernel 2 is completed.
KokkosP: Kokkos library finalization called.
)");
}

TEST(KernelLogger, NamesDevices) {
  const Outcome run = logger().play([](StandIn& kokkos) {
    for (const std::uint32_t device : {0x02060005U, 0x03ffffffU, 0x09000001U, 0x40000001U}) {
      kokkos.kernel("k", 1, Kind::parallel_scan, device);
    }
  });
  EXPECT_THAT(
      lines_with(run.out, "parallel-scan"),
      ElementsAre(HasSubstr("(Cuda Instance 5)"), HasSubstr("(HIP DeepCopyResource)"),
                  HasSubstr("(NextSilicon Instance 1)"), HasSubstr("(Unknown Instance 1)")));
}

TEST(KernelLogger, LogsTheRareEventsOnRequest) {
  const Outcome run = logger().set("KOKKOS_TOOLS_LOGGER_ALL_EVENTS", "1").play(rare_events);
  EXPECT_THAT(run.out, HasSubstr(R"(KokkosP: Metadata: Kokkos Version = 4.6.1
KokkosP: Creating profiling section: s
KokkosP: Starting profiling section: s
KokkosP: Stopping profiling section: s
KokkosP: Destroying profiling section: s
KokkosP: Event: m
KokkosP: DualViewModify<host> name: d pointer: 0x10
KokkosP: DualViewSync<device> name: d pointer: 0x20
)"));
}

TEST(KernelLogger, StaysInOrderWithTheProgramsOutput) {
  EXPECT_THAT(logger().run_kokkos("printing").out,
              ContainsRegex("Initialized.*by printf.*first.*completed.*by cout.*second"));
  EXPECT_THAT(logger().run_kokkos("printing-unsynchronised").out,
              ContainsRegex("first.*completed.*by cout.*second"));
}

TEST(KernelLogger, KeepsTheLinesOfOneEventTogether) {
  const Outcome run = logger().play([](StandIn& kokkos) {
    on_threads(4, [&](int thread) {
      kokkos.push("region " + std::to_string(thread));
      for (int i = 0; i < 500; ++i) kokkos.kernel("kernel " + std::to_string(thread));
      kokkos.pop();
    });
  });
  const std::vector<std::string> log = lines(run.out);
  std::set<std::string> launches;
  for (std::size_t i = 0; i < log.size(); ++i) {
    if (!contains(log[i], "Executing")) continue;
    launches.insert(log[i]);
    ASSERT_THAT(log[i + 1], StartsWith("KokkosP: region "));
    ASSERT_EQ(log[i + 2], std::string("KokkosP:       kernel ") + log[i + 1].back());
  }
  EXPECT_THAT(launches, SizeIs(2000));
}

TEST(KernelLogger, WritesToAFileOfItsOwnOnEachRank) {
  Job job = logger().set("KOKKOS_TOOLS_LOGGER_FILE", "run.log");
  const auto one_kernel = [](StandIn& kokkos) { kokkos.kernel("k"); };
  const Outcome alone = job.play(one_kernel);
  EXPECT_EQ(alone.out, "");
  EXPECT_EQ(alone.file("run.log"), logger().play(one_kernel).out);
  EXPECT_THAT(job.set("PMI_RANK", "3").play(one_kernel).files(),
              ElementsAre(EndsWith("run.log.3")));
}

TEST(KernelLogger, FlushingKeepsTheLastKernelOfARunThatDies) {
  const Outcome run = logger().set("KOKKOS_TOOLS_LOGGER_FLUSH", "1").play([](StandIn& kokkos) {
    kokkos.begin("fatal");
    _exit(3);
  });
  EXPECT_THAT(run.out, EndsWith("    fatal\n"));
}

TEST(KernelLogger, APopForgottenInEachStepKeepsTheLogLinear) {
  const auto log_of = [](int steps) {
    return logger()
        .play([&](StandIn& kokkos) {
          for (int step = 0; step < steps; ++step) {
            kokkos.push("step " + std::to_string(step));
            kokkos.kernel("k");
          }
        })
        .out;
  };
  const std::string log = log_of(2000);
  EXPECT_LT(10 * log.size(), 22 * log_of(1000).size());
  EXPECT_THAT(lines_with(log, "(1968 more regions)"), SizeIs(1));
  EXPECT_THAT(lines_with(log, "KokkosP: step 0"), SizeIs(2000));
  EXPECT_THAT(lines_with(log, "  step 1999"), SizeIs(1));
}

TEST(KernelLogger, ThreadsSleepWhileItsPipeIsBlocked) {
  const Folder folder;
  ASSERT_EQ(mkfifo(folder.path("pipe").c_str(), 0600), 0);
  const int reader = open(folder.path("pipe").c_str(), O_RDONLY | O_NONBLOCK);
  const Outcome run =
      logger().set("KOKKOS_TOOLS_LOGGER_FILE", folder.path("pipe")).play([](StandIn& kokkos) {
        std::atomic<int> launches{0};
        on_threads(4, [&](int thread) {
          if (thread > 0) {
            for (;; ++launches) kokkos.kernel("k");
          }
          for (int seen = 0; seen == 0 || seen != launches; usleep(100'000)) seen = launches;
          const double before = process_cpu_seconds();
          usleep(500'000);
          require(process_cpu_seconds() - before < 0.1, "the blocked threads leave the CPU alone");
          _exit(0);
        });
      });
  close(reader);
  EXPECT_TRUE(is_clean(run));
}

}  // namespace
}  // namespace kp::test
