// Measures what is too slow or too noisy for a test. docs/performance.md has the results.
//
//   kp_costs [merge [--other=PREFIX]] [diff] [loaded] [memory]
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <filesystem>
#include <iostream>
#include <random>
#include <regex>
#include <thread>

#include "runtime/base/clock.hpp"
#include "runtime/base/text.hpp"
#include "runtime/io/process.hpp"
#include "support/job.hpp"

namespace kp::test {
namespace {

/// Their seconds of CPU, and the largest one's megabytes.
std::pair<double, double> children_usage() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  const auto in_seconds = [](const timeval& time) {
    return seconds(time.tv_sec * 1'000'000'000 + time.tv_usec * 1000);
  };
  return {in_seconds(usage.ru_utime) + in_seconds(usage.ru_stime),
          static_cast<double>(usage.ru_maxrss) / 1024};
}

/// `prefix` holds the `bin` of a build.
void merge_many_profiles(const std::string& prefix, const std::string& run, int ranks) {
  const std::filesystem::directory_iterator files(source_file("tests/real/" + run));
  const std::string profile =
      std::regex_replace(read(files->path()), std::regex(R"("rank_count":\d+)"),
                         formatted(R"("rank_count":{})", ranks));
  const std::size_t rank_at = profile.find(R"("rank":)") + 7;
  const Folder folder;
  for (int rank = 0; rank < ranks; ++rank)
    folder.write(formatted("{}.kp.json", rank),
                 std::string(profile).replace(rank_at, 1, std::to_string(rank)));
  const double cpu_before = children_usage().first;
  const Nanoseconds start = now();
  const bool is_whole = contains(Job().run({prefix + "/bin/kp", "report", folder.path()}).out,
                                 formatted("on {} ranks", ranks));
  const auto [cpu, megabytes] = children_usage();
  std::cout << formatted("{} copies of {}, by {}: {:.1f} s, {:.1f} s of CPU, at most {:.1f} MB{}\n",
                         ranks, run, prefix, seconds(now() - start), cpu - cpu_before, megabytes,
                         is_whole ? "" : " (FAILED)");
}

void timed_solver(int second_kernel_rounds, const Folder& folder) {
  Job("kp_space_time_stack.so")
      .with_profile()
      .in(folder)
      .with_real_clock()
      .play([&](StandIn& kokkos) {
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

/// Compares `pairs` pairs, both by their first runs and by three runs a side.
void count_verdicts(std::string_view what, int pairs, int rounds_after) {
  std::map<std::size_t, std::array<int, 2>> counts;
  for (int pair = 0; pair < pairs; ++pair) {
    const Folder before;
    const Folder after;
    for (const std::size_t runs : {1, 3}) {
      while (before.files().size() < runs) timed_solver(10, before);
      while (after.files().size() < runs) timed_solver(rounds_after, after);
      const Outcome diff = Job().run({program("kp"), "diff", before.path(), after.path()});
      if (diff.status > 1) throw std::runtime_error(diff.err);
      counts[runs][0] += diff.status;
      counts[runs][1] += diff.status == 0 && contains(diff.out, "Too noisy") ? 1 : 0;
    }
  }
  for (const auto& [runs, count] : counts) {
    std::cout << formatted("{}, {} a side: of {} pairs, {} regressions and {} too noisy", what,
                           runs, pairs, count[0], count[1])
              << std::endl;
  }
}

void diff_on_a_quiet_machine() {
  count_verdicts("quiet, unchanged", 20, 10);
  count_verdicts("quiet, a kernel 20% slower", 20, 12);
}

// Each core has one steady load, and one that comes and goes as those of a build do.
void diff_on_a_loaded_machine() {
  const unsigned count = 2 * std::thread::hardware_concurrency();
  std::vector<RunningJob> loads;
  loads.reserve(count);
  for (unsigned core = 0; core < count; ++core) {
    loads.emplace_back(Folder(), [core] {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      std::minstd_rand random(core + 1);
      std::vector<char> memory(32U << 20U);
      while (true) {
        for (const Nanoseconds end = now() + random() % 400'000'000; now() < end;)
          std::fill(memory.begin(), memory.end(), static_cast<char>(random()));
        if (core % 2 == 1) std::this_thread::sleep_for(std::chrono::milliseconds(random() % 800));
      }
    });
  }
  count_verdicts("loaded, unchanged", 40, 10);
  for (const RunningJob& load : loads) {
    kill(load.pid(), SIGKILL);
    load.finish();
  }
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

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const auto is_chosen = [&](const char* name) {
    return words.empty() || std::count(words.begin(), words.end(), name) != 0;
  };
  std::vector<std::string> builds{kp::test::test_file("..")};
  for (const std::string& word : words) {
    if (kp::starts_with(word, "--other=")) builds.push_back(word.substr(word.find('=') + 1));
  }
  for (const std::string& build : builds) {
    if (is_chosen("merge")) kp::test::merge_many_profiles(build, "sparta", 10'000);
  }
  if (is_chosen("diff")) kp::test::diff_on_a_quiet_machine();
  if (is_chosen("loaded")) kp::test::diff_on_a_loaded_machine();
  if (is_chosen("memory")) kp::test::memory_of_each_tool();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
