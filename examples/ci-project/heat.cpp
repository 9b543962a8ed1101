// Heat spreading along a rod: heat STEPS [FAULT]. Each fault is a slip that the tools find.
#include <Kokkos_Core.hpp>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <utility>

namespace {

using Field = Kokkos::View<double*>;
constexpr int kCells = 5'000'000;

void diffuse(const Field& from, const Field& to) {
  const auto mean = KOKKOS_LAMBDA(int i) { to(i) = (from(i - 1) + 2 * from(i) + from(i + 1)) / 4; };
  Kokkos::parallel_for("diffuse", Kokkos::RangePolicy<>(1, kCells - 1), mean);
}

/// The rod's first tenth stands in air, which must be no warmer than the rod.
void cool(const Field& field, double air) {
  const auto loss = KOKKOS_LAMBDA(int i) { field(i) *= 1 - 0.01 * std::sqrt(field(i) - air); };
  Kokkos::parallel_for("cool", kCells / 10, loss);
}

double total_of(const Field& field) {
  double total = 0;
  Kokkos::parallel_reduce(
      "total", kCells, KOKKOS_LAMBDA(int i, double& sum) { sum += field(i); }, total);
  return total;
}

double solve(int steps, const std::string& fault) {
  Field now("temperature", kCells);
  Field next("next temperature", kCells);
  const Field history("history", fault == "peak" ? kCells : 1);
  Kokkos::deep_copy(Kokkos::subview(now, std::pair(0, kCells / 20)), 1.0);
  for (int step = 0; step < steps; ++step) {
    Kokkos::Profiling::pushRegion("step");
    if (fault == "slow") next = Field("next temperature", kCells);
    diffuse(now, next);
    cool(next, fault == "nan" && step == 7 ? 0.5 : 0);
    if (fault == "fence") Kokkos::fence();
    if (fault == "copy") Kokkos::deep_copy(now, next);
    std::swap(now, next);
    Kokkos::Profiling::popRegion();
  }
  return total_of(now);
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const int steps = argc > 1 ? std::atoi(argv[1]) : 10;
  std::printf("The rod's heat is %g.\n", solve(steps, argc > 2 ? argv[2] : ""));
}
