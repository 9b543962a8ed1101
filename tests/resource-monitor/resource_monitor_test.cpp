#include <csignal>
#include <thread>

#include "runtime/base/file.hpp"
#include "support/testing.hpp"

namespace kp::test {
namespace {

void sleep_for_ms(int milliseconds) {
  std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
}

Job monitor(const Folder& powercap, const char* interval) {
  return Job("kp_resource_monitor.so;kp_space_time_stack.so;kp_chrome_tracing.so")
      .with_real_clock()
      .with_profile()
      .set("KOKKOS_TOOLS_MONITOR_POWERCAP", powercap.path())
      .set("KOKKOS_TOOLS_MONITOR_INTERVAL_MS", interval);
}

TEST(ResourceMonitor, EnergySurvivesWrapAroundAndGoesToRegionsThatAreLongEnough) {
  const Folder powercap;
  for (const std::string zone : {"intel-rapl:0", "intel-rapl:0:0"}) {
    powercap.write(zone + "/name", zone == "intel-rapl:0" ? "package-0\n" : "core\n");
    powercap.write(zone + "/max_energy_range_uj", "100000000\n");
    powercap.write(zone + "/energy_uj", "90000000\n");
  }
  const Folder folder;
  const Outcome run = monitor(powercap, "5")
                          .in(folder)
                          .set("KOKKOS_TOOLS_CHECKPOINT", "0.02")
                          .play([&](StandIn& kokkos) {
                            kokkos.push("long");
                            replace_file(powercap.path("intel-rapl:0/energy_uj"), "20000000\n");
                            const std::string samples = folder.files(".csv").at(0);
                            while (lines_with(read(samples), ",30.000").size() < 3) sleep_for_ms(5);
                            kokkos.pop();
                            kokkos.push("brief");
                            kokkos.pop();
                          });
  ASSERT_TRUE(is_clean(run));
  EXPECT_EQ(lines(run.file(".resources.csv")).at(0),
            "seconds,resident_bytes,cpu_percent,cpu_joules");
  EXPECT_THAT(run.out,
              AllOf(ContainsRegex(" 30.000 [^\n]* long\n"), HasSubstr("brief (too short")));
  EXPECT_EQ(node_at(profile_of(run), {"long"})["metrics"]["cpu_joules"], 30);
  EXPECT_FALSE(node_at(profile_of(run), {"brief"}).contains("metrics"));
  EXPECT_GT(item_with(Json::parse(run.file("-0.json")), "name", "resident_bytes")["args"]["bytes"],
            kMiB);
}

// With an interval of a minute, a thread that slept it out would be seen: it would take a sample.
TEST(ResourceMonitor, AbsentSourcesAreNotedAndItsThreadTakesNoSignalsAndStopsAtOnce) {
  const Outcome run = monitor(Folder(), "60000").play([](StandIn&) {
    sigset_t user_signal;
    sigemptyset(&user_signal);
    sigaddset(&user_signal, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &user_signal, nullptr);
    kill(getpid(), SIGUSR1);  // Fatal, if any thread takes it.
    sleep_for_ms(20);
  });
  ASSERT_TRUE(is_clean(run));
  EXPECT_THAT(lines(run.file(".resources.csv")),
              ElementsAre("seconds,resident_bytes,cpu_percent", ContainsRegex("^[0-9]\\."),
                          ContainsRegex("^[0-9]\\.")));
  EXPECT_THAT(lines_with(run.out, "left out"),
              ElementsAre(HasSubstr("CPU energy"), HasSubstr("GPU")));
}

}  // namespace
}  // namespace kp::test
