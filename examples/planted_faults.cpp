// A program with each fault that `kp report` looks for, and a mended twin of each.
//
//   kp run -- planted_faults [FAULT] [mended]
//
// With no FAULT it runs them all. `imbalance` needs several ranks, and `fences` Kokkos 3.5.
#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <map>
#include <string>

using Vector = Kokkos::View<double*>;
constexpr int kSize = 1 << 19;

void smooth(const Vector& values, int sweeps) {
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    Kokkos::parallel_for(
        "smooth", kSize, KOKKOS_LAMBDA(int i) { values(i) = sqrt(values(i) + 2); });
  }
}

void short_kernels(const Vector& values, bool mended) {
  if (mended) return smooth(values, 4);
  for (int cell = 0; cell < kSize; ++cell) {
    Kokkos::parallel_for(
        "one cell", 1, KOKKOS_LAMBDA(int) { values(cell) += 1; });
  }
}

void allocation_in_loop(const Vector& values, bool mended) {
  Vector work("work", values.size());
  for (int step = 0; step < 40; ++step) {
    if (!mended) work = Vector("work", values.size());
    smooth(work, 1);
  }
}

void repeated_copy(const Vector& values, bool mended) {
  const Vector snapshot("snapshot", values.size());
  for (int step = 0; step < (mended ? 1 : 300); ++step) Kokkos::deep_copy(snapshot, values);
  smooth(snapshot, 4);
}

void fences(const Vector& values, bool mended) {
  for (int step = 0; step < (mended ? 1 : 400000); ++step) Kokkos::fence();
  smooth(values, 4);
}

void outside_kokkos(const Vector& values, bool mended) {
  if (mended) return smooth(values, 40);
  const auto on_host = Kokkos::create_mirror_view(values);
  for (int sweep = 0; sweep < 40; ++sweep) {
    for (int i = 0; i < kSize; ++i) on_host(i) = std::sqrt(on_host(i) + 2);
  }
}

void imbalance(const Vector& values, bool mended) {
  const char* rank = std::getenv("OMPI_COMM_WORLD_RANK");
  smooth(values, !mended && rank != nullptr && std::string(rank) == "1" ? 200 : 20);
}

void leak(const Vector& values, bool mended) {
  void* table = Kokkos::kokkos_malloc("lookup table", 12 << 20);
  smooth(values, 4);
  if (mended) Kokkos::kokkos_free(table);
}

void unlabelled_kernels(const Vector& values, bool mended) {
  if (mended) return smooth(values, 20);
  for (int sweep = 0; sweep < 20; ++sweep) {
    Kokkos::parallel_for(
        kSize, KOKKOS_LAMBDA(int i) { values(i) = sqrt(values(i) + 2); });
  }
}

int main(int argc, char** argv) try {
  const std::map<std::string, void (*)(const Vector&, bool)> faults{
      {"short-kernels", short_kernels},
      {"allocation-in-loop", allocation_in_loop},
      {"repeated-copy", repeated_copy},
      {"fences", fences},
      {"outside-kokkos", outside_kokkos},
      {"imbalance", imbalance},
      {"leak", leak},
      {"unlabelled-kernels", unlabelled_kernels}};
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const bool mended = argv[argc - 1] == std::string("mended");
  const bool runs_all = argc == (mended ? 2 : 1);
  if (!runs_all && faults.count(argv[1]) == 0) throw std::runtime_error("there is no such fault");

  const Vector values("values", kSize);
  for (const auto& [name, work] : faults) {
    if (!runs_all && name != argv[1]) continue;
    Kokkos::Profiling::pushRegion(name);
    work(values, mended);
    Kokkos::Profiling::popRegion();
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
