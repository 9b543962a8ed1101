// Programs that are an unusual home for a tool.
#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "subjects.hpp"

namespace kp::test {
namespace {

TEST(Hosts, AnInterpreterThatHasUsedTheCppLibraryGetsItsReportOnASignal) {
  if (KP_IS_SANITIZED) GTEST_SKIP() << "a sanitized library needs a sanitized host";
  const char* script = R"(
import ctypes, os, signal, sys, time
signal.signal(signal.SIGINT, signal.SIG_DFL)
ctypes.CDLL("libstdc++.so.6").__cxa_get_globals()
tool = ctypes.CDLL(os.environ["KOKKOS_TOOLS_LIBS"], ctypes.RTLD_GLOBAL)
tool.kokkosp_init_library(0, ctypes.c_uint64(20240906), 0, None)
tool.kokkosp_push_profile_region(b"region")
print("waiting", flush=True)
time.sleep(1000)
)";
  for (const int signal : {SIGTERM, SIGINT}) {
    const RunningJob job = Job("kp_space_time_stack.so")
                               .with_profile()
                               .set("KOKKOS_TOOLS_SIGNALS", "1")
                               .set("KOKKOS_TOOLS_SIGNAL_DEADLINE", "3600")
                               .start({"python3", "-c", script});
    job.wait_for_output("waiting");
    kill(job.pid(), signal);
    const Outcome run = job.finish();
    EXPECT_EQ(run.status, 128 + signal);
    EXPECT_EQ(run.err, "");
    EXPECT_EQ(node_at(profile_of(run), {"region"})["calls"], 1);
  }
}

#ifdef __x86_64__
TEST(Hosts, NoLibraryUsesTheTlsDescriptorsThatClobberRegisters) {
  const std::string relocations = Job().run({"readelf", "-r", library("libkokkostools.so")}).out;
  EXPECT_TRUE(contains(relocations, "R_X86_64_"));
  EXPECT_THAT(lines_with(relocations, "TLSDESC"), IsEmpty());
}
#endif

TEST(Hosts, AStaticallyLinkedProgramRunsOnAndIsToldWhyItHasNoTool) {
  if (!exists(test_file("static_host"))) GTEST_SKIP() << "static_host was not built";
  const Outcome run = Job("kp_kernel_timer.so").run({test_file("static_host")});
  EXPECT_TRUE(warns_once(run, {"-static", "libkokkostools.a"}));
  EXPECT_EQ(run.out, "done\n");
}

/// A thread of the tools may hold the descriptor for a moment as it opens a file, but not for good.
bool opens_as(int wanted, const char* name) {
  for (int attempt = 0; attempt < 5000; ++attempt, usleep(1000)) {
    const int descriptor = open(name, O_WRONLY | O_CREAT, 0600);
    if (descriptor == wanted) return true;
    close(descriptor);
  }
  return false;
}

TEST(Hosts, WithItsStandardStreamsClosedNeitherSideWritesIntoTheOthersFiles) {
  Subject all = all_subjects().back();
  all.drop("kp_papi_connector");  // PAPI opens its own files.
  const Outcome run = all.job()
                          .set("KOKKOS_TOOLS_SIGNALS", "1")
                          .prepared_by([] {
                            std::signal(SIGFPE, [](int) {});
                            close(STDOUT_FILENO);
                            close(STDERR_FILENO);
                          })
                          .play([](StandIn& kokkos) {
                            std::puts("the program's line");
                            std::fflush(stdout);
                            usleep(200'000);  // The tools' threads open what they keep.
                            require(opens_as(STDOUT_FILENO, "first.own"), "it is free");
                            require(opens_as(STDERR_FILENO, "second.own"), "it is free");
                            kokkos.kernel("k");
                            kokkos.pop();
                            std::raise(SIGFPE);
                          });
  EXPECT_EQ(run.status, 0);
  EXPECT_EQ(run.file("first.own") + run.file("second.own"), "");
  for (const std::string& file : run.files())
    EXPECT_FALSE(contains(read(file), "the program's line")) << file;
  EXPECT_EQ(node_at(profile_of(run), {"k"})["calls"], 1);
}

}  // namespace
}  // namespace kp::test
