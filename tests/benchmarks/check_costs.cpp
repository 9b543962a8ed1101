// What kp check costs. Without arguments: its scans against the memory's bandwidth. With a command:
// that under kp check against itself alone.
//
// That bandwidth is the faster of memchr and memcpy on the same threads, over 1 GiB, and on a GPU
// that of the driver's copy, over 4 GiB. The slowdowns in docs/performance.md are from one run
// each, of commands such as `env OMP_NUM_THREADS=1 lulesh -s 20 -q`.
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <functional>

#include "cuda_memory.hpp"
#include "host_memory.hpp"
#include "runtime/base/clock.hpp"
#include "support/job.hpp"
#include "view-checker/gpu_memory.hpp"

namespace {

using kp::check::Element;
using kp::check::Scan;

/// The best of several turns for each, which alternate so that a busy moment hits all alike.
std::vector<double> best_seconds(int turns, const std::vector<std::function<void()>>& works) {
  std::vector<double> best(works.size(), 1e9);
  for (int turn = 0; turn < turns; ++turn) {
    for (std::size_t index = 0; index < works.size(); ++index) {
      const kp::Nanoseconds start = kp::now();
      works[index]();
      best[index] = std::min(best[index], kp::seconds(kp::now() - start));
    }
  }
  return best;
}

/// `references` each move as many bytes as a scan of `span` reads; the fastest is the bandwidth.
void compare_scans(const char* where, kp::check::Memory& memory, kp::check::Span span,
                   std::vector<std::function<void()>> references) {
  struct Variant {
    const char* name;
    Element element;
    bool hashes;
  };
  const std::vector<Variant> variants{{"doubles", Element::float64, false},
                                      {"floats", Element::float32, false},
                                      {"structs", Element::unknown, false},
                                      {"doubles, with a hash", Element::float64, true}};
  memory.fill(span, 0x3ff123456789abcd);
  const auto count = static_cast<std::ptrdiff_t>(references.size());
  for (const Variant& variant : variants) {
    references.emplace_back([&] {
      Scan scan{span, variant.element, kp::check::rules_for(variant.element, true), 0,
                variant.hashes};
      if (!memory.scan({&scan}) || scan.signs != 0) std::abort();
    });
  }
  const std::vector<double> times = best_seconds(7, references);
  const double fastest = *std::min_element(times.begin(), times.begin() + count);
  const double gigabytes = 8e-9 * static_cast<double>(span.words);
  std::printf("%s: bandwidth %.1f GB/s\n", where, gigabytes / fastest);
  for (std::size_t index = 0; index < variants.size(); ++index) {
    const double time = times[count + index];
    std::printf("  %-22s %7.1f GB/s  %3.0f%%\n", variants[index].name, gigabytes / time,
                100 * fastest / time);
  }
}

// The C library's own loops are the references: a search that finds nothing, and a copy.
void measure_host() {
  constexpr std::size_t kBytes = std::size_t{1} << 30U;
  const kp::check::Team team;
  kp::check::HostMemory host(team);
  std::vector<char> bytes(kBytes);
  char* data = bytes.data();
  const auto search = [&](unsigned member, unsigned size) {
    if (std::memchr(data + kBytes / size * member, 0, kBytes / size) != nullptr) std::abort();
  };
  const auto copy = [&](unsigned member, unsigned size) {
    const std::size_t part = kBytes / 2 / size / 64 * 64;
    std::memcpy(data + kBytes / 2 + part * member, data + part * member, part);
  };
  compare_scans("CPU", host, {reinterpret_cast<std::uintptr_t>(data), kBytes / 8},
                {[&] { team.share(kBytes, search); }, [&] { team.share(kBytes, copy); }});
}

void measure_gpu() {
  constexpr std::size_t kBytes = std::size_t{4} << 30U;
  kp::test::GpuMemory gpu(kBytes);
  if (gpu.start == 0) return;
  kp::Warnings warnings;
  kp::check::CudaMemory cuda(warnings);
  compare_scans("GPU", cuda, {gpu.start, kBytes / 8}, {[&] {
                  gpu.call("cuMemcpyDtoD_v2", gpu.start + kBytes / 2, gpu.start, kBytes / 2);
                  gpu.call("cuCtxSynchronize");
                }});
}

void measure_command(const std::vector<std::string>& command) {
  const kp::test::Folder record;
  const auto under = [&](std::vector<std::string> words) -> std::function<void()> {
    if (!words.empty()) words.insert(words.begin(), {kp::test::program("kp"), "check"});
    words.insert(words.end(), command.begin(), command.end());
    return [words] {
      const kp::test::Outcome run = kp::test::Job().run(words);
      if (run.status != 0) std::printf("status %d:\n%s", run.status, run.err.c_str());
    };
  };
  const std::vector<double> times =
      best_seconds(3, {under({}), under({"--"}), under({"--every", "100", "--"}),
                       under({"--record", record.path(), "--"})});
  std::printf("alone %.3f s; kp check %.2fx; --every 100 %.2fx; --record %.2fx\n", times[0],
              times[1] / times[0], times[2] / times[0], times[3] / times[0]);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1) {
    measure_command({argv + 1, argv + argc});
  } else {
    measure_host();
    measure_gpu();
  }
}
