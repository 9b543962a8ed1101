// Prints what the tools cost, as ratios from one run. docs/performance.md explains the rows.
//
//   tool_costs [--ours=DIR] [--earlier=DIR] [--other=DIR] [--library=PATH]...
//              [--mpi-wrapper=PATH]... [--program='COMMAND']... [--source='COMMAND']...
//
// DIR holds libkp_*.so. Google Benchmark's own flags, such as --benchmark_filter, work too.
//
// The callbacks are called as Kokkos does, with 64 labels of 40 characters in a loop, three regions
// deep. Output goes to files, and finalize is included. A figure is the median of nine runs, and
// the two clock reads are timed again beside each. For MPI, one rank makes two million calls that
// return at once. With --earlier, another build of these tools takes turns with this one. Caliper
// and mpiP need these settings:
//
//   export CALI_CONFIG='runtime-report(output=stdout),profile.kokkos' MPIP='-k 0'
#include <benchmark/benchmark.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <iostream>
#include <map>
#include <optional>
#include <thread>

#include "runtime/base/clock.hpp"
#include "runtime/base/text.hpp"
#include "workloads.hpp"

namespace kp::test {
namespace {

using Event = Workload::Event;

struct Figure {
  double nanoseconds;
  double ratio;
};

/// A row of the table: measures the tools in a folder.
struct Row {
  std::string name;
  std::function<Figure(const std::string& folder)> measure;
  bool other_can = true;
  const char* side = "ours";
};

Job job_for(const std::string& folder, const std::string& tools) {
  std::vector<std::string> paths = split(tools, ";");
  for (std::string& path : paths)
    path = contains(path, "/") ? path : formatted("{}/libkp_{}.so", folder, path);
  return Job(joined(paths, ";")).set("KOKKOS_TOOLS_SAMPLER_PROB", "1");
}

Figure in_clock_reads(double time) { return {time, time / two_clock_reads()}; }

Row pair_row(const std::string& name, const std::string& tools, Workload workload = {},
             bool other_can = true) {
  return {name,
          [=](const std::string& folder) {
            return in_clock_reads(pair_nanoseconds(job_for(folder, tools), workload));
          },
          other_can};
}

Row scaling_row(const std::string& name, const std::string& tools, Workload larger,
                bool other_can) {
  return {name,
          [=](const std::string& folder) {
            const double time = pair_nanoseconds(job_for(folder, tools), larger);
            return Figure{time, time / pair_nanoseconds(job_for(folder, tools), {})};
          },
          other_can};
}

// As `stdbuf -o64K` does.
void enlarge_stdout() {
  static std::array<char, 1U << 16U> buffer;
  std::setvbuf(stdout, buffer.data(), _IOFBF, buffer.size());
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

/// The time added to a run with no tool, and the slowdown. Short runs alternate for half a second.
Row slowdown_row(const std::string& name, const std::function<double(const Job&)>& time_of,
                 const std::string& tools = "space_time_stack", bool other_can = true) {
  return {name,
          [=](const std::string& folder) {
            std::vector<double> alone;
            std::vector<double> profiled;
            for (const Nanoseconds start = now(); seconds(now() - start) < 0.5;) {
              alone.push_back(time_of(Job()));
              profiled.push_back(time_of(job_for(folder, tools)));
            }
            return Figure{median(profiled) - median(alone), median(profiled) / median(alone)};
          },
          other_can};
}

/// What `tool` adds to a run that writes a profile. The two take turns, and the quickest of each
/// counts, since the difference is far below the noise.
Row added_row(const std::string& name, const std::string& tool, int turns,
              const std::function<double(const Job&)>& time_of, bool is_per_launch) {
  return {name,
          [=](const std::string& folder) {
            const auto time_with = [&](const std::string& tools) {
              return time_of(job_for(folder, tools).with_profile());
            };
            const std::string before = tool == "hotspots" ? "source_lines;" : "";
            double without = HUGE_VAL;
            double with = HUGE_VAL;
            for (int turn = 0; turn < turns; ++turn) {
              without = std::min(without, time_with(before + "space_time_stack"));
              with = std::min(with, time_with(before + tool + ";space_time_stack"));
            }
            return is_per_launch ? in_clock_reads(with - without)
                                 : Figure{with - without, with / without};
          },
          false};
}

Row real_kokkos_row(const std::string& prefix, const std::string& tools, bool other_can) {
  return slowdown_row(
      prefix + "real Kokkos, empty kernel: added, slowdown",
      [](const Job& job) { return printed_nanoseconds(job, {test_file("empty_kernels")}); }, tools,
      other_can);
}

/// The logger on stdout, what bounds it, and the two ways round that.
std::vector<Row> logger_rows() {
  const auto row = [](const std::string& name, const std::function<double(Job)>& time_of) {
    return Row{"kernel-logger: " + name,
               [=](const std::string& folder) {
                 return in_clock_reads(time_of(job_for(folder, "kernel_logger")));
               },
               false};
  };
  return {pair_row("kernel-logger: kernel", "kernel_logger"),
          row("its text alone, with no tool", bare_write_nanoseconds),
          row("kernel, stdout with a 64 kB buffer",
              [](Job job) { return pair_nanoseconds(job.prepared_by(enlarge_stdout), {}); }),
          row("kernel, to a file of its own", [](Job job) {
            return pair_nanoseconds(job.set("KOKKOS_TOOLS_LOGGER_FILE", "log"), {});
          })};
}

Outcome on_one_rank(const Job& job, const std::string& scenario, const std::string& calls) {
  return job.run(under_mpi(1, {test_file("planted_openmpi"), scenario, calls}));
}

Job with_mpi_profiler(const std::string& folder) {
  return job_for(folder, "mpi_profiler;watch;space_time_stack")
      .set("KOKKOS_TOOLS_OVERHEAD", "2%")
      .set("LD_PRELOAD", folder + "/libkp_mpi_preload.so");
}

/// What a wrapper adds to a call that MPI answers at once.
std::vector<Row> mpi_rows(const std::string& name,
                          const std::function<Job(const std::string& folder)>& wrapped) {
  std::vector<Row> rows;
  for (const auto& [call, scenario] :
       {std::pair{"MPI_Allreduce", "cost-of-sums"}, {"MPI_Test in a loop", "cost-of-tests"}}) {
    const auto time_of = [scenario = scenario](const Job& job) {
      return std::stod(lines(on_one_rank(job, scenario, "2000000").err).at(1));
    };
    rows.push_back({formatted("{}: {}, added", name, call),
                    [=](const std::string& folder) {
                      return in_clock_reads(time_of(wrapped(folder)) - time_of(Job()));
                    },
                    false});
  }
  return rows;
}

Row mpi_memory_row() {
  return {"mpi-profiler: peak bytes after 100 million calls / 1,000",
          [](const std::string& folder) {
            const auto peak = [&](const char* calls) {
              return static_cast<double>(
                  on_one_rank(with_mpi_profiler(folder), "cost-of-sums", calls).peak_bytes);
            };
            const double large = peak("100000000");
            return Figure{large, large / peak("1000")};
          },
          false};
}

/// With the variables that `kp run` sets, and the tools in `folder`.
Job as_under_kp_run(const std::string& folder) {
  std::map<std::string, std::string> variables;
  for (const std::string& line : lines(Job().run({program("kp"), "run", "--", "env"}).out)) {
    if (starts_with(line, "KOKKOS_TOOLS_") && !starts_with(line, "KOKKOS_TOOLS_OUTPUT_DIR="))
      variables[line.substr(0, line.find('='))] = line.substr(line.find('=') + 1);
  }
  std::vector<std::string> tools = split(variables["KOKKOS_TOOLS_LIBS"], ";");
  for (std::string& path : tools) path.replace(0, path.rfind('/'), folder);
  variables.erase("KOKKOS_TOOLS_LIBS");
  variables["KOKKOS_TOOLS_LINES_IN_KP"] = std::filesystem::read_symlink("/proc/self/exe");
  Job job(joined(tools, ";"));
  for (const auto& [name, value] : variables) job.set(name, value);
  return job;
}

std::vector<Row> standard_rows() {
  const std::string three = "space_time_stack;kernel_timer;memory_usage";
  const auto cores = static_cast<int>(std::thread::hardware_concurrency());
  std::vector<Row> rows{
      {"all that kp run loads: kernel",
       [](const std::string& folder) {
         return in_clock_reads(pair_nanoseconds(as_under_kp_run(folder), {}));
       },
       false},
      pair_row("space-time-stack: kernel", "space_time_stack"),
      {"space-time-stack: kernel, with the profile and its series",
       [](const std::string& folder) {
         return in_clock_reads(
             pair_nanoseconds(job_for(folder, "space_time_stack").with_profile(), {}));
       },
       false},
      pair_row("space-time-stack: kernel, random order", "space_time_stack",
               {Event::kernel, 64, 1, true}),
      pair_row("space-time-stack: region", "space_time_stack", {Event::region}),
      pair_row("space-time-stack: allocate and free", "space_time_stack", {Event::allocation}),
      pair_row("kernel timer: kernel", "kernel_timer"),
      pair_row("chrome-tracing: kernel", "chrome_tracing"),
      pair_row("flight recorder: kernel", "flight_recorder", {}, false),
      pair_row("memory-usage: allocate and free", "memory_usage", {Event::allocation}),
      pair_row("memory-usage: kernel", "memory_usage"),
      pair_row("sampler at 1%, then timer: kernel", "kokkos_sampler;kernel_timer"),
      pair_row("stack + timer + memory-usage: kernel", three, {}, false)};
  for (const std::string tool : {"source_lines", "hotspots"}) {
    rows.push_back(added_row(
        tool + ": added to a kernel", tool, 5,
        [](const Job& job) {
          return pair_nanoseconds(job, {Event::kernel, 64, 1, false, false});
        },
        true));
  }
  for (const Row& row : logger_rows()) rows.push_back(row);
  if (exists(test_file("planted_openmpi"))) {
    for (const Row& row : mpi_rows("mpi-profiler", with_mpi_profiler)) rows.push_back(row);
    rows.push_back(mpi_memory_row());
  }
  for (const std::string tool : {"space_time_stack", "kernel_timer"}) {
    rows.push_back(scaling_row(formatted("{}: {} threads / 1", tool, cores), tool,
                               {Event::kernel, 64, cores}, false));
    rows.push_back(scaling_row(tool + ": 10000 labels / 64", tool, {Event::kernel, 10000}, true));
  }
  rows.push_back(real_kokkos_row("", "space_time_stack", true));
  for (const std::string size : {"100000", "4000000", "32000000"}) {
    if (!exists(test_file("gpu_scenarios"))) break;
    const auto time_of = [=](const Job& job) {
      return printed_nanoseconds(job, {test_file("gpu_scenarios"), "steps", size});
    };
    rows.push_back(
        slowdown_row(formatted("GPU, n = {}: timer, fenced", size), time_of, "kernel_timer"));
    rows.push_back(slowdown_row(formatted("GPU, n = {}: cuda-activity + stack", size), time_of,
                                "cuda_activity;space_time_stack", false));
  }
  rows.push_back({"start-up of a chain of three: time, in ms",
                  [=](const std::string& folder) {
                    const double time = start_up_nanoseconds(job_for(folder, three));
                    return Figure{time, time / 1e6};
                  },
                  false});
  rows.push_back({"checkpoint of 20,000 paths: stall, in ms",
                  [](const std::string& folder) {
                    const double time =
                        checkpoint_stall_nanoseconds(job_for(folder, "space_time_stack"));
                    return Figure{time, time / 1e6};
                  },
                  false});
  rows.push_back({"a million numbered steps: SIGTERM to the end, peak in MB",
                  [](const std::string& folder) {
                    const Ending ending =
                        ending_of_a_million_steps(job_for(folder, "space_time_stack"));
                    return Figure{ending.nanoseconds, ending.peak_bytes / 1e6};
                  },
                  false});
  return rows;
}

/// With an `earlier` build of these tools, the two take turns, and each goes first every other
/// time.
void add_benchmark(const Row& row, const std::string& side, const std::string& folder,
                   const std::string& earlier = "") {
  const auto measure = [=, turn = std::make_shared<int>(0)](benchmark::State& state) {
    for ([[maybe_unused]] auto iteration : state) {
      std::optional<Figure> before;
      if (!earlier.empty() && ++*turn % 2 == 0) before = row.measure(earlier);
      const Figure figure = row.measure(folder);
      if (!earlier.empty() && !before) before = row.measure(earlier);
      state.counters["ns"] = figure.nanoseconds;
      state.counters["ratio"] = figure.ratio;
      if (!before) continue;
      state.counters["earlier"] = before->ratio;
      state.counters["of earlier"] = figure.ratio / before->ratio;
    }
  };
  benchmark::RegisterBenchmark(formatted("{} [{}]", row.name, side).c_str(), measure)
      ->Iterations(1)
      ->Repetitions(9);
}

class MedianTable final : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override {
    std::cout << formatted(
        "Two clock reads take {:.1f} ns. Medians of nine runs:\n{:<68}{:>14}{:>8}{:>12}{:>12}\n",
        two_clock_reads(), "", "ns", "ratio", "earlier", "of earlier");
    return true;
  }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.aggregate_name != "median") continue;
      std::cout << formatted("{:<68}{:>14.1f}{:>8.2f}", run.run_name.function_name,
                             run.counters.at("ns").value, run.counters.at("ratio").value);
      for (const char* column : {"earlier", "of earlier"}) {
        if (run.counters.count(column) != 0)
          std::cout << formatted("{:>12.2f}", run.counters.at(column).value);
      }
      std::cout << std::endl;
    }
  }
};

int run_benchmarks(const std::vector<std::string>& words) {
  std::string ours = library("");
  std::string earlier;
  std::string other;
  std::vector<Row> rows = standard_rows();
  for (const std::string& word : words) {
    const std::string value = word.substr(word.find('=') + 1);
    const std::string path = std::filesystem::absolute(value);
    if (starts_with(word, "--ours=")) {
      ours = path;
    } else if (starts_with(word, "--earlier=")) {
      earlier = path;
    } else if (starts_with(word, "--other=")) {
      other = path;
    } else if (starts_with(word, "--library=")) {
      const std::string prefix = std::filesystem::path(path).filename().string() + ": ";
      for (Row row :
           {pair_row(prefix + "kernel", path, {}, false), real_kokkos_row(prefix, path, false)}) {
        row.side = "library";
        rows.push_back(row);
      }
    } else if (starts_with(word, "--mpi-wrapper=")) {
      for (Row row : mpi_rows(std::filesystem::path(path).filename(),
                              [=](const std::string&) { return Job().set("LD_PRELOAD", path); })) {
        row.side = "library";
        rows.push_back(row);
      }
    } else if (starts_with(word, "--program=")) {
      rows.push_back(slowdown_row(
          value, [=](const Job& job) { return program_nanoseconds(job, split(value, " ")); }));
    } else if (starts_with(word, "--source=")) {
      const auto time_of = [=](const Job& job) {
        return program_nanoseconds(job, split(value, " "));
      };
      for (const std::string tool : {"source_lines", "hotspots"})
        rows.push_back(added_row(formatted("{}: {}", tool, value), tool, 3, time_of, false));
    } else {
      std::cerr << "unknown argument " << word << '\n';
      return 2;
    }
  }
  for (const Row& row : rows) {
    add_benchmark(row, row.side, ours, earlier);
    if (row.other_can && !other.empty()) add_benchmark(row, "other", other);
  }
  MedianTable table;
  benchmark::RunSpecifiedBenchmarks(&table);
  return 0;
}

}  // namespace
}  // namespace kp::test

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  return kp::test::run_benchmarks({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
