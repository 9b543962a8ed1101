// Measures what is too slow or too noisy for a test. docs/performance.md has the results.
//
//   kp_costs [merge] [diff] [memory]
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cmath>
#include <iostream>

#include "runtime/base/clock.hpp"
#include "runtime/base/text.hpp"
#include "runtime/io/process.hpp"
#include "support/job.hpp"

namespace kp::test {
namespace {

void merge_many_profiles() {
  const std::string profile =
      Job("kp_space_time_stack.so")
          .with_profile()
          .with_real_clock()
          .play([](StandIn& kokkos) {
            for (int node = 0; node < 500; ++node) {
              if (node % 20 == 0) kokkos.push(formatted("Application::phase_{}", node));
              for (int i = 0; i < 3 && node % 20 != 0; ++i)
                kokkos.kernel(formatted("Application::Solver::kernel_{:012}", node));
              if (node % 20 == 19) kokkos.pop();
            }
          })
          .file(".kp.json");
  const std::size_t rank_at = profile.find("\"rank\":0") + 7;
  const Folder folder;
  int written = 0;
  for (const int ranks : {512, 4096}) {
    for (; written < ranks; ++written) {
      folder.write(formatted("{}.kp.json", written),
                   std::string(profile).replace(rank_at, 1, std::to_string(written)));
    }
    const Nanoseconds start = now();
    const bool is_whole = contains(Job().run({program("kp"), "report", folder.path()}).out,
                                   formatted("on {} ranks", ranks));
    rusage usage{};
    getrusage(RUSAGE_CHILDREN, &usage);
    std::cout << formatted("merging {} profiles of 500 nodes: {:.1f} s, {:.1f} MB{}\n", ranks,
                           seconds(now() - start), static_cast<double>(usage.ru_maxrss) / 1024,
                           is_whole ? "" : " (FAILED)");
  }
}

Outcome timed_solver(int second_kernel_rounds) {
  return Job("kp_space_time_stack.so").with_profile().with_real_clock().play([&](StandIn& kokkos) {
    std::vector<double> values(20000, 1);
    kokkos.push("solve");
    for (int step = 0; step < 200; ++step) {
      for (const auto& [label, rounds] :
           {std::pair{"first", 10}, {"second", second_kernel_rounds}, {"third", 5}}) {
        const std::uint64_t id = kokkos.begin(label);
        for (int round = 0; round < rounds; ++round) {
          for (double& value : values) value = std::sqrt(value + 2);
        }
        kokkos.end(id);
      }
    }
    kokkos.pop();
    require(values[0] > 0, "the work is done");
  });
}

void diff_reruns() {
  const auto flagged_of_twenty = [](int rounds) {
    int flagged = 0;
    for (int rerun = 0; rerun < 20; ++rerun) {
      const Outcome before = timed_solver(10);
      const Outcome after = timed_solver(rounds);
      flagged += Job().run({program("kp"), "diff", before.path(), after.path()}).status;
    }
    return flagged;
  };
  std::cout << formatted(
      "kp diff flagged {} of 20 unchanged reruns, and {} of 20 with a kernel 20% slower\n",
      flagged_of_twenty(10), flagged_of_twenty(12));
}

void memory_of_each_tool() {
  // The logs go nowhere: 100 million lines would fill a disk.
  const auto discard_files = [] {
    for (int descriptor = 3; descriptor < 64; ++descriptor) {
      std::array<char, 256> target{};
      if (readlink(formatted("/proc/self/fd/{}", descriptor).c_str(), target.data(), 255) > 0)
        dup2(open("/dev/null", O_WRONLY), descriptor);
    }
  };
  for (const std::string& tool : split(KP_TOOLS, " ")) {
    if (tool == "kp_papi_connector") continue;  // PAPI itself keeps a record of each call.
    const Outcome run =
        Job(tool + ".so")
            .with_profile()
            .with_real_clock()
            .set("KOKKOS_TOOLS_LOGGER_FILE", "log")
            .set("KOKKOS_TOOLS_FILTER_REGION", "r")
            .play([&](StandIn& kokkos) {
              kokkos.allocate("first", 0x200, 8);
              discard_files();
              const std::uint64_t before = peak_resident_bytes();
              const std::string region = "r";
              for (long events = 10; events <= 100'000'000; events += 10) {
                kokkos.push(region);
                kokkos.allocate(region, 0x100, 8);
                for (int i = 0; i < 3; ++i) kokkos.kernel(region);
                kokkos.free(region, 0x100, 8);
                kokkos.pop();
                if (events == 10'000'000 || events == 100'000'000) {
                  std::cerr << formatted("\n{}+{} kB", events == 10'000'000 ? "" : "then ",
                                         (peak_resident_bytes() - before) >> 10U);
                }
              }
              std::cerr << '\n';
            });
    std::cout << formatted("{:<28} after 10 and 100 million events: {}", tool,
                           joined(lines_with(run.err, " kB"), ", "))
              << std::endl;
  }
}

}  // namespace
}  // namespace kp::test

int main(int argc, char** argv) {
  const std::string chosen = kp::joined({argv + 1, argv + argc}, " ");
  if (chosen.empty() || kp::contains(chosen, "merge")) kp::test::merge_many_profiles();
  if (chosen.empty() || kp::contains(chosen, "diff")) kp::test::diff_reruns();
  if (chosen.empty() || kp::contains(chosen, "memory")) kp::test::memory_of_each_tool();
}
