#include "workloads.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <random>

#include "runtime/clock.hpp"
#include "runtime/text.hpp"

namespace kp::test {
namespace {

constexpr std::size_t kPairs = 1'000'000;
constexpr std::size_t kLiveBlocks = 1000;

double last_number(const Outcome& run) {
  if (run.status != 0 || run.err.empty()) throw std::runtime_error("the run failed: " + run.err);
  return std::stod(lines(run.err).back());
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
  for (std::size_t i = 0; i < labels.size(); ++i)
    labels[i] = formatted("Application::Solver::kernel_{:012}", i);
  const std::vector<const char*> order = launch_order(labels, workload.shuffled);
  return last_number(Job(job).with_real_clock().play([&](StandIn& kokkos) {
    const Nanoseconds start = now();
    on_threads(workload.threads, [&](int) {
      for (const char* region : {"outer", "middle", "inner"}) kokkos.push(region);
      send_pairs(kokkos, workload.event, order);
      for (int level = 0; level < 3; ++level) kokkos.pop();
    });
    kokkos.finalize();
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

double printed_nanoseconds(const Job& job, const std::vector<std::string>& command) {
  return last_number(job.run(command));
}

double program_nanoseconds(const Job& job, const std::vector<std::string>& command) {
  const Nanoseconds start = now();
  if (job.run(command).status != 0) throw std::runtime_error("the program failed");
  return static_cast<double>(now() - start);
}

}  // namespace kp::test
