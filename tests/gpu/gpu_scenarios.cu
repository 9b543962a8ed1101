// Kokkos programs for a real CUDA GPU. The first argument picks one; figures go to stderr.
#include <cublas_v2.h>

#include <Kokkos_Core.hpp>
#include <Kokkos_Graph.hpp>
#include <algorithm>
#include <array>
#include <cstdio>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include "runtime/base/vendor_library.hpp"

using Vector = Kokkos::View<double*>;
using Kokkos::Profiling::popRegion;
using Kokkos::Profiling::pushRegion;

struct Spin {
  Vector values;
  int rounds;
  KOKKOS_FUNCTION void operator()(int i) const {
    double value = values(i);
    for (int round = 0; round < rounds; ++round) value = value * 0.999 + 1;
    values(i) = value;
  }
};

/// Steps of 20 small kernels and a reduction; prints the nanoseconds for each kernel.
void steps(int size, int count) {
  const Vector x("x", size);
  const Vector y("y", size);
  if (count == 0) count = size > 10'000'000 ? 100 : size > 1'000'000 ? 500 : 2500;
  Kokkos::parallel_for("first", 1, Spin{x, 0});  // Kokkos sets itself up in this one.
  Kokkos::Timer timer;
  for (int step = -20; step < count; ++step) {
    if (step == 0) timer.reset();
    for (int i = 0; i < 20; ++i)
      Kokkos::parallel_for(
          "axpy", size, KOKKOS_LAMBDA(int j) { y(j) += 2 * x(j); });
    double sum = 0;
    Kokkos::parallel_reduce(
        "sum", size, KOKKOS_LAMBDA(int j, double& part) { part += y(j); }, sum);
  }
  std::fprintf(stderr, "\n%f\n", timer.seconds() * 1e9 / (21.0 * count));
}

/// The same kernels at three sizes in turn, one that comes only late, and a rare long one. Prints
/// the nanoseconds for each step.
void phases(int count) {
  const Vector x("x", 8'000'000);
  const Vector y("y", x.size());
  const auto run = [&](int size, int steps, bool smooths) {
    for (int step = 1; step <= steps; ++step) {
      for (int i = 0; i < 20; ++i)
        Kokkos::parallel_for(
            "axpy", size, KOKKOS_LAMBDA(int j) { y(j) += 2 * x(j); });
      if (smooths) Kokkos::parallel_for("smooth", size, Spin{x, 200});
      if (step % (count / 3) == 0) Kokkos::parallel_for("rebuild", 1 << 22, Spin{x, 100'000});
      double sum = 0;
      Kokkos::parallel_reduce(
          "sum", size, KOKKOS_LAMBDA(int j, double& part) { part += y(j); }, sum);
    }
  };
  const Kokkos::Timer timer;
  run(100'000, count, false);
  run(8'000'000, count / 12, false);
  run(400'000, count, true);
  run(100'000, count / 2, false);
  std::fprintf(stderr, "\n%f\n", timer.seconds() * 1e9 / count);
}

/// Steps of 80 kernels of about 2 us in 75 regions, so that the GPU waits for the host. Prints the
/// nanoseconds for each step.
void small_steps(int count) {
  const Vector x("x", 4096);
  std::array<std::string, 80> kernels;
  std::array<std::string, 75> regions;
  for (std::size_t i = 0; i < kernels.size(); ++i) kernels[i] = "kernel " + std::to_string(i);
  for (std::size_t i = 0; i < regions.size(); ++i) regions[i] = "region " + std::to_string(i);
  Kokkos::parallel_for("first", 1, Spin{x, 0});
  const Kokkos::Timer timer;
  for (int step = 0; step < count; ++step) {
    for (std::size_t i = 0; i < kernels.size(); ++i) {
      if (i < regions.size()) pushRegion(regions[i]);
      Kokkos::parallel_for(kernels[i], x.size(), Spin{x, 10 + 20 * static_cast<int>(i % 8)});
      for (int open = 5; i < regions.size() && i % 5 == 4 && open > 0; --open) popRegion();
    }
    Kokkos::fence("end of a step");
  }
  std::fprintf(stderr, "\n%f\n", timer.seconds() * 1e9 / count);
}

/// Steps of kernels of 20 to 300 us, which keep the GPU busy, and none that is short. Prints the
/// nanoseconds for each step.
void busy_steps(int count) {
  const Vector x(Kokkos::view_alloc("x", Kokkos::WithoutInitializing), 1 << 22);
  const Kokkos::Timer timer;
  for (int step = 0; step < count; ++step) {
    pushRegion("step");
    for (const int rounds : {1, 150, 300, 1000})
      Kokkos::parallel_for("spin " + std::to_string(rounds), x.size(), Spin{x, rounds});
    double sum = 0;
    Kokkos::parallel_reduce(
        "sum", x.size(), KOKKOS_LAMBDA(int j, double& part) { part += x(j); }, sum);
    popRegion();
  }
  std::fprintf(stderr, "\n%f\n", timer.seconds() * 1e9 / count);
}

double resident_pages() {
  double all = 0;
  double resident = 0;
  std::ifstream("/proc/self/statm") >> all >> resident;
  return resident;
}

/// Four threads launch kernels and graphs, each on its own stream. Prints by how many pages the
/// process grew in the second half.
void threads(double seconds) {
  const auto streams = Kokkos::Experimental::partition_space(Kokkos::Cuda(), 1, 1, 1, 1);
  const Vector values("values", 32);
  std::vector<std::thread> launchers;
  for (const Kokkos::Cuda& stream : streams) {
    auto graph = Kokkos::Experimental::create_graph(stream, [&](auto root) {
      root.then_parallel_for("node", 32, Spin{values, 10});
    });
    graph.instantiate();
    launchers.emplace_back([=] {
      for (const Kokkos::Timer timer; timer.seconds() < seconds; stream.fence()) {
        for (int i = 0; i < 10; ++i)
          Kokkos::parallel_for("spin", Kokkos::RangePolicy(stream, 0, 32), Spin{values, 10});
        pushRegion("graph");
        graph.submit(stream);
        popRegion();
      }
    });
  }
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds / 2));
  const double halfway = resident_pages();
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds * 0.49));
  std::fprintf(stderr, "\n%f\n", resident_pages() - halfway);
  for (std::thread& launcher : launchers) launcher.join();
}

/// Holds `Count` doubles at once, in registers as far as they go.
template <int Count>
struct Crowded {
  Vector values;
  KOKKOS_FUNCTION void operator()(int i) const {
    double held[Count];
#pragma unroll
    for (int k = 0; k < Count; ++k) held[k] = values(i + k);
    for (int round = 0; round < 2 + i % 2; ++round) {
#pragma unroll
      for (int k = 0; k < Count; ++k) held[k] += held[(k + 7) % Count] / 1024;
    }
    double sum = 0;
#pragma unroll
    for (int k = 0; k < Count; ++k) sum += held[k];
    values(i) = sum / (2 * Count);
  }
};

/// A kernel for each verdict, and one that spills.
void limits(int count) {
  constexpr int kSize = 1 << 25;
  const Vector x("x", kSize + 256);
  const Vector y("y", kSize);
  for (int step = 0; step < count; ++step) {
    Kokkos::parallel_for(
        "streaming", kSize, KOKKOS_LAMBDA(int i) { y(i) += 2 * x(i); });
    Kokkos::parallel_for(
        "strided", kSize / 16, KOKKOS_LAMBDA(int i) { y(16 * i) += 2 * x(16 * i); });
    Kokkos::parallel_for("arithmetic", kSize / 4, Spin{x, 2000});
    Kokkos::parallel_for("tiny", 256, Spin{y, 100'000});
    Kokkos::parallel_for("spilling", kSize / 4, Crowded<160>{x});
    // Its scratch memory leaves room for few teams on a multiprocessor, whose loads wait in turn.
    using Teams = Kokkos::TeamPolicy<>;
    Kokkos::parallel_for(
        "waiting", Teams(2048, 32).set_scratch_size(0, Kokkos::PerTeam(40'000)),
        KOKKOS_LAMBDA(const Teams::member_type& team) {
          unsigned place = team.league_rank();
          for (int k = 0; k < 500; ++k)
            place = (place * 1664525 + 1013904223 + (x(place) < 0)) % kSize;
          y(place) += 1;
        });
    double sum = 0;
    Kokkos::parallel_reduce(
        "sum", kSize, KOKKOS_LAMBDA(int i, double& part) { part += y(i); }, sum);
  }
}

/// Each side touches a View of 128 MiB ten times; or, if cured, the host only once. Prints the
/// seconds.
void ping_pong(bool is_cured) {
  const Kokkos::View<double*, Kokkos::SharedSpace> field(
      Kokkos::view_alloc("field", Kokkos::WithoutInitializing), 1 << 24);
  std::vector<double> own(field.size());
  const Kokkos::Timer timer;
  for (int round = 0; round < 10; ++round) {
    pushRegion("on the host");
    std::fill_n(is_cured && round > 0 ? own.data() : field.data(), field.size(), round);
    popRegion();
    Kokkos::parallel_for(
        "on the device", field.size(), KOKKOS_LAMBDA(int i) { field(i) += 1; });
    Kokkos::fence();
  }
  std::fprintf(stderr, "\n%f\n", timer.seconds());
}

/// Prints the seconds that CUDA events give ten long kernels.
void long_kernels() {
  const Vector values("values", 1 << 22);
  Kokkos::parallel_for("warm-up", values.size(), Spin{values, 1});
  std::array<cudaEvent_t, 2> events{};
  for (cudaEvent_t& event : events) cudaEventCreate(&event);
  cudaEventRecord(events[0], Kokkos::Cuda().cuda_stream());
  for (int i = 0; i < 10; ++i) Kokkos::parallel_for("long", values.size(), Spin{values, 50000});
  cudaEventRecord(events[1], Kokkos::Cuda().cuda_stream());
  cudaEventSynchronize(events[1]);
  float milliseconds = 0;
  cudaEventElapsedTime(&milliseconds, events[0], events[1]);
  std::fprintf(stderr, "\n%f\n", milliseconds / 1e3);
}

void two_streams() {
  const Vector a("a", 32);
  const Vector b("b", 32);
  const auto streams = Kokkos::Experimental::partition_space(Kokkos::Cuda(), 1, 1);
  Kokkos::parallel_for("warm-up", 32, Spin{a, 1});
  Kokkos::fence();
  Kokkos::parallel_for("left", Kokkos::RangePolicy(streams[0], 0, 32), Spin{a, 20'000'000});
  Kokkos::parallel_for("right", Kokkos::RangePolicy(streams[1], 0, 32), Spin{b, 20'000'000});
  Kokkos::fence();
}

void variety() {
  const Vector values("values", 1 << 20);
  Kokkos::parallel_scan(
      "scan", values.size(), KOKKOS_LAMBDA(int i, double& part, bool) { part += values(i); });
  Kokkos::deep_copy(Kokkos::create_mirror_view(values), values);

  pushRegion("graph");
  auto graph = Kokkos::Experimental::create_graph(Kokkos::Cuda(), [&](auto root) {
    root.then_parallel_for("first", 32, Spin{values, 10})
        .then_parallel_for("second", 32, Spin{values, 10});
  });
  graph.instantiate();
  pushRegion("submit");
  for (int i = 0; i < 3; ++i) graph.submit();
  popRegion();
  Kokkos::fence();
  popRegion();

  cublasHandle_t blas = nullptr;
  cublasCreate(&blas);
  const double factor = 2;
  pushRegion("cublas");
  cublasDscal(blas, static_cast<int>(values.size()), &factor, values.data(), 1);
  popRegion();
  cublasDestroy(blas);
}

void mirrors() {
  const std::array<Vector, 3> views{Vector("x", 1'000'000'000), Vector("y", 1'000'000'000),
                                    Vector("z", 1'000'000'000)};
  for (const Vector& view : views) {
    const auto mirror = Kokkos::create_mirror_view(Kokkos::WithoutInitializing, view);
    Kokkos::deep_copy(mirror, view);
    Kokkos::deep_copy(view, mirror);
  }
}

/// Prints the joules that NVML's own counter gives ten seconds of load on the first GPU.
void load() {
  kp::VendorLibrary nvml({"libnvidia-ml.so.1"});
  void* device = nullptr;
  nvml.find<int()>("nvmlInit_v2")();
  nvml.find<int(unsigned, void**)>("nvmlDeviceGetHandleByIndex_v2")(0, &device);
  const auto millijoules =
      nvml.find<int(void*, unsigned long long*)>("nvmlDeviceGetTotalEnergyConsumption");
  const Vector values("values", 1 << 22);
  std::array<unsigned long long, 2> readings{};
  millijoules(device, &readings[0]);
  pushRegion("load");
  for (const Kokkos::Timer timer; timer.seconds() < 10; Kokkos::fence()) {
    Kokkos::parallel_for("spin", values.size(), Spin{values, 50000});
  }
  popRegion();
  millijoules(device, &readings[1]);
  std::fprintf(stderr, "\n%f\n", static_cast<double>(readings[1] - readings[0]) / 1e3);
}

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const std::string name = argv[1];
  if (name == "steps") steps(std::stoi(argv[2]), argc > 3 ? std::stoi(argv[3]) : 0);
  if (name == "phases") phases(std::stoi(argv[2]));
  if (name == "small-steps") small_steps(std::stoi(argv[2]));
  if (name == "busy-steps") busy_steps(std::stoi(argv[2]));
  if (name == "threads") threads(std::stod(argv[2]));
  if (name == "limits") limits(std::stoi(argv[2]));
  if (name == "ping-pong") ping_pong(argc > 2);
  if (name == "long") long_kernels();
  if (name == "streams") two_streams();
  if (name == "variety") variety();
  if (name == "mirrors") mirrors();
  if (name == "load") load();
}
