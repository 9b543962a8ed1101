#include "workloads.hpp"

#include <benchmark/benchmark.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <iostream>
#include <random>

#include "runtime/base/clock.hpp"
#include "runtime/base/text.hpp"
#include "runtime/io/process.hpp"

namespace kp::test {
namespace {

constexpr std::size_t kPairs = 1'000'000;
constexpr std::size_t kLiveBlocks = 1000;
constexpr std::array<const char*, 3> kOpenRegions{"outer", "middle", "inner"};

std::string label_number(std::size_t number) {
  return formatted("Application::Solver::kernel_{:012}", number);
}

/// A tool's warning may follow it.
double last_number(const Outcome& run) {
  std::optional<double> last;
  for (const std::string& line : lines(run.err)) {
    if (const std::optional<double> number = parse_number(line)) last = number;
  }
  if (run.status != 0 || !last) throw std::runtime_error("the run failed: " + run.err);
  return *last;
}

void print_number(double value) { std::fprintf(stderr, "\n%f\n", value); }

/// The labels in launch order; the loop goes round them again and again.
std::vector<const char*> launch_order(const std::vector<std::string>& labels, bool shuffled) {
  std::vector<const char*> order(shuffled ? 1U << 16U : labels.size());
  std::mt19937 random(1);  // NOLINT(cert-msc51-cpp)
  for (std::size_t i = 0; i < order.size(); ++i) {
    order[i] = labels[(shuffled ? random() : i) % labels.size()].c_str();
  }
  return order;
}

template <class Pair>
void repeat(const std::vector<const char*>& order, Pair pair) {
  for (std::size_t done = 0, next = 0; done < kPairs; ++done) {
    pair(order[next]);
    if (++next == order.size()) next = 0;
  }
}

void send_pairs(const StandIn& kokkos, Workload::Event event,
                const std::vector<const char*>& order) {
  const Callbacks& raw = kokkos.raw;
  if (event == Workload::Event::region) {
    repeat(order, [&](const char* label) {
      raw.push_profile_region(label);
      raw.pop_profile_region();
    });
  } else if (event == Workload::Event::allocation) {
    const SpaceHandle host = space("Host");
    for (std::size_t i = 1; i <= kLiveBlocks; ++i) kokkos.allocate("live", i << 12U, 4096);
    std::uintptr_t turn = 0;
    repeat(order, [&](const char* label) {
      const void* block = address((kLiveBlocks + 1 + turn++ % 64) << 12U);
      raw.allocate_data(host, label, block, 4096);
      raw.deallocate_data(host, label, block, 4096);
    });
  } else {
    repeat(order, [&](const char* label) {
      std::uint64_t id = 0;
      if (raw.begin_parallel_for != nullptr) raw.begin_parallel_for(label, kSerial, &id);
      if (raw.end_parallel_for != nullptr) raw.end_parallel_for(id);
    });
  }
}

}  // namespace

double pair_nanoseconds(const Job& job, const Workload& workload) {
  std::vector<std::string> labels(workload.labels);
  for (std::size_t i = 0; i < labels.size(); ++i) labels[i] = label_number(i);
  const std::vector<const char*> order = launch_order(labels, workload.shuffled);
  return last_number(Job(job).with_real_clock().play([&](StandIn& kokkos) {
    const Nanoseconds start = now();
    on_threads(workload.threads, [&](int) {
      for (const char* region : kOpenRegions) kokkos.push(region);
      send_pairs(kokkos, workload.event, order);
      for (std::size_t level = 0; level < kOpenRegions.size(); ++level) kokkos.pop();
    });
    if (workload.with_finalize) kokkos.finalize();
    std::fflush(stdout);
    print_number(static_cast<double>(now() - start) / kPairs);
  }));
}

double bare_write_nanoseconds(const Job& logger) {
  const Outcome one_kernel = logger.play([](StandIn& kokkos) {
    for (const char* region : kOpenRegions) kokkos.push(region);
    std::cout << '\f';
    const std::uint64_t id = kokkos.begin(label_number(0));
    std::cout << '\f';
    kokkos.end(id);
    std::cout << '\f';
  });
  const std::vector<std::string> pieces = split(one_kernel.out, "\f");
  const std::string begin = pieces.at(1) + '\n';
  const std::string end = pieces.at(2) + '\n';
  return last_number(Job().with_real_clock().play([&](StandIn&) {
    const Nanoseconds start = now();
    for (std::size_t done = 0; done < kPairs; ++done) {
      std::fwrite(begin.data(), 1, begin.size(), stdout);
      std::fwrite(end.data(), 1, end.size(), stdout);
    }
    std::fflush(stdout);
    print_number(static_cast<double>(now() - start) / kPairs);
  }));
}

double two_clock_reads() {
  const Nanoseconds start = now();
  for (std::size_t i = 0; i < 2 * kPairs; ++i) benchmark::DoNotOptimize(now());
  return static_cast<double>(now() - start) / kPairs;
}

double start_up_nanoseconds(const Job& job) {
  Nanoseconds start = 0;
  return last_number(
      Job(job).with_real_clock().prepared_by([&] { start = now(); }).play([&](StandIn&) {
        print_number(static_cast<double>(now() - start));
      }));
}

double checkpoint_stall_nanoseconds(const Job& job) {
  constexpr double kInterval = 0.1;
  return last_number(Job(job)
                         .with_real_clock()
                         .set("KOKKOS_TOOLS_CHECKPOINT", formatted("{}", kInterval))
                         .play([](StandIn& kokkos) {
                           for (std::size_t i = 0; i < 20'000; ++i) kokkos.kernel(label_number(i));
                           // Each checkpoint replaces the file, which tells one from the next.
                           const std::string file = Process::current().file_stem() + ".kp.json";
                           const auto written = [&] {
                             std::error_code missing;
                             return std::filesystem::last_write_time(file, missing);
                           };
                           std::vector<Nanoseconds> stalls(6);
                           for (Nanoseconds& longest : stalls) {
                             for (const auto earlier = written(); written() == earlier;) {
                               for (int launch = 0; launch < 10'000; ++launch) {
                                 const Nanoseconds start = now();
                                 kokkos.kernel("k");
                                 longest = std::max(longest, now() - start);
                               }
                             }
                           }
                           std::sort(
                               stalls.begin() + 1,
                               stalls.end());  // The first may have begun before all paths came.
                           print_number(static_cast<double>(stalls[3]));
                         }));
}

Ending ending_of_a_million_steps(const Job& job) {
  const RunningJob running = Job(job)
                                 .with_real_clock()
                                 .with_profile()
                                 .set("KOKKOS_TOOLS_SIGNALS", "1")
                                 .start([](StandIn& kokkos) {
                                   for (int step = 0; step < 1'000'000; ++step) {
                                     kokkos.push(formatted("step {}", step));
                                     kokkos.kernel(label_number(0));
                                     kokkos.pop();
                                   }
                                   wait_to_be_killed();
                                 });
  running.wait_for_output("waiting");
  const Nanoseconds start = now();
  kill(running.pid(), SIGTERM);
  const Outcome run = running.finish();
  return {static_cast<double>(now() - start), static_cast<double>(run.peak_bytes)};
}

double printed_nanoseconds(const Job& job, const std::vector<std::string>& command) {
  return last_number(job.run(command));
}

double program_nanoseconds(const Job& job, const std::vector<std::string>& command) {
  // The start is taken after the fork, and the end without the polling of `finish`.
  const RunningJob running =
      Job(job).prepared_by([] { print_number(static_cast<double>(now())); }).start(command);
  siginfo_t ending{};
  waitid(P_PID, running.pid(), &ending, WEXITED | WNOWAIT);
  const auto stop = static_cast<double>(now());
  const Outcome run = running.finish();
  if (run.status != 0) throw std::runtime_error("the program failed: " + run.err);
  return stop - std::stod(run.err);
}

}  // namespace kp::test
