#include <csignal>

#include "formats/flight/flight_file.hpp"
#include "inputs/flight_record.hpp"
#include "support/testing.hpp"

namespace kp::test {
namespace {

Job flight_recorder() { return Job("kp_flight_recorder.so"); }

void hang_in_a_kernel(StandIn& kokkos) {
  kokkos.push("solve");
  kokkos.allocate("matrix", 0x100, 300 * kMiB, "Cuda");
  kokkos.allocate("freed", 0x200, 900 * kMiB, "Cuda");
  kokkos.free("freed", 0x200, 900 * kMiB, "Cuda");
  for (int i = 0; i < 1000; ++i) kokkos.kernel("step " + std::to_string(i));
  kokkos.begin("stuck");
  wait_to_be_killed();
}

TEST(FlightRecorder, ShowsWhereItHungWhileRunningAndAfterSigkill) {
  const RunningJob job = flight_recorder().start(hang_in_a_kernel);
  job.wait_for_output("waiting");
  const Outcome live = Job().run({program("kp"), "report", job.folder().files(".kp_flight").at(0)});
  kill(job.pid(), SIGKILL);
  EXPECT_EQ(job.finish().status, 128 + SIGKILL);
  EXPECT_THAT(
      live.out,
      AllOf(ContainsRegex(
                "Thread 0 is in.* 1  solve \\[region\\]\n +1.000000 s +2    stuck \\[for\\]"),
            HasSubstr("Memory in Cuda: 300 MiB live, peak 1.17 GiB"), HasSubstr("matrix"),
            Not(HasSubstr("freed")), ContainsRegex("end  step 999 \\[for\\]\n[^\n]*begin  stuck")));
  EXPECT_EQ(Job().run({program("kp"), "report", job.folder().path()}).out, live.out);
}

TEST(FlightRecorder, ACleanEndRemovesTheFileUnlessAskedNotTo) {
  const auto nothing = [](StandIn&) {};
  EXPECT_THAT(flight_recorder().play(nothing).files(), IsEmpty());
  EXPECT_THAT(
      flight_recorder().set("KOKKOS_TOOLS_FLIGHT_KEEP", "1").play(nothing).files(".kp_flight"),
      SizeIs(1));
}

TEST(FlightRecorder, KeepsTheLargestViewsAndBothEndsOfADeepStack) {
  const FlightRecord record = read_flight_record(
      flight_recorder()
          .play([](StandIn& kokkos) {
            for (std::uintptr_t i = 1; i <= 5000; ++i)
              kokkos.allocate(i == 4999 ? "large" : "small", i * 0x100, i == 4999 ? kMiB : 8);
            for (int depth = 1; depth <= 100; ++depth)
              kokkos.push(std::to_string(depth) + std::string(200, '-') + "end");
            std::exit(0);
          })
          .file(".kp_flight"));
  EXPECT_EQ(record.spaces.at(0).views.at(0).label, "large");
  EXPECT_EQ(record.threads.at(0).open.front().stamp, 1);
  EXPECT_THAT(record.threads.at(0).open.back().label, MatchesRegex("100-+\\.\\.\\.-+end"));
}

// Version 1 as its bytes, so that a change to the structs cannot go unnoticed.
std::string flight_version_1() {
  std::string bytes(2'896'000, '\0');
  const auto put = [&](std::size_t at, const std::string& part) {
    bytes.replace(at, part.size(), part);
  };
  put(0, std::string("KPFLIGHT\1\0\0\0\0\0\0\0\x2a\0\0\0\3", 21));
  put(32, "node1");
  put(4224, std::string("\1\0\0\0\0\0\0\0\1", 9));  // Thread 0: one event, one open frame.
  put(4352, "\1");
  put(4352 + 24, std::string("\0\4\0\5solve", 9));
  put(4352 + 120, "\1");
  return bytes;
}

TEST(FlightRecorder, Version1StillOpens) {
  const FlightRecord record = read_flight_record(flight_version_1());
  EXPECT_EQ(formatted("{} {} {}", record.host, record.pid, record.rank), "node1 42 3");
  EXPECT_EQ(record.threads.at(0).open.at(0).label, "solve");
  EXPECT_EQ(record.threads.at(0).open.at(0).kind, Kind::region);
}

TEST(FlightRecorder, BadFilesAreNamedWithTheCause) {
  for (const auto& [bytes, cause] :
       std::map<std::string, std::string>{{flight_version_1().substr(0, 5000), "cut short"},
                                          {"{}", "not a flight"},
                                          {std::string("KPFLIGHT\2\0\0\0", 12), "version 2"}}) {
    const Folder folder;
    const Outcome run = Job().run({program("kp"), "report", folder.write("x.kp_flight", bytes)});
    EXPECT_EQ(run.status, 2);
    EXPECT_THAT(run.err, AllOf(HasSubstr("x.kp_flight"), HasSubstr(cause)));
  }
}

}  // namespace
}  // namespace kp::test
