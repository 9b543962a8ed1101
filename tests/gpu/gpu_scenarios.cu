// Kokkos programs for a real CUDA GPU. The first argument picks one; figures go to stderr.
#include <cublas_v2.h>

#include <Kokkos_Core.hpp>
#include <Kokkos_Graph.hpp>
#include <array>
#include <cstdio>
#include <string>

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
void steps(int size) {
  const Vector x("x", size);
  const Vector y("y", size);
  const int count = size > 10'000'000 ? 100 : size > 1'000'000 ? 500 : 2500;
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
  if (name == "steps") steps(std::stoi(argv[2]));
  if (name == "long") long_kernels();
  if (name == "streams") two_streams();
  if (name == "variety") variety();
  if (name == "mirrors") mirrors();
  if (name == "load") load();
}
