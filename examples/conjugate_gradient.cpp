// Solves Poisson's equation on a square by conjugate gradients. It knows nothing of any tool.
#include <Kokkos_Core.hpp>
#include <cmath>
#include <iostream>

using Vector = Kokkos::View<double*>;
using Kokkos::Profiling::popRegion;
using Kokkos::Profiling::pushRegion;

constexpr int kSide = 400;
constexpr int kSize = kSide * kSide;

void apply_laplacian(const Vector& out, const Vector& in) {
  Kokkos::parallel_for(
      "laplacian", kSize, KOKKOS_LAMBDA(int i) {
        const int column = i % kSide;
        out(i) = 4 * in(i) - (column > 0 ? in(i - 1) : 0) - (column < kSide - 1 ? in(i + 1) : 0) -
                 (i >= kSide ? in(i - kSide) : 0) - (i < kSize - kSide ? in(i + kSide) : 0);
      });
}

double dot(const Vector& x, const Vector& y) {
  double sum = 0;
  Kokkos::parallel_reduce(
      "dot", kSize, KOKKOS_LAMBDA(int i, double& part) { part += x(i) * y(i); }, sum);
  return sum;
}

void axpby(double a, const Vector& x, double b, const Vector& y) {
  Kokkos::parallel_for(
      "axpby", kSize, KOKKOS_LAMBDA(int i) { y(i) = a * x(i) + b * y(i); });
}

void solve() {
  pushRegion("setup");
  const Vector solution("solution", kSize);
  const Vector residual("residual", kSize);
  const Vector direction("direction", kSize);
  const Vector product("product", kSize);
  Kokkos::deep_copy(residual, 1.0);
  Kokkos::deep_copy(direction, residual);
  popRegion();

  pushRegion("solve");
  double squared_norm = dot(residual, residual);
  int iterations = 0;
  for (; squared_norm > 1e-12 * kSize; ++iterations) {
    pushRegion("iteration");
    apply_laplacian(product, direction);
    const double step = squared_norm / dot(direction, product);
    axpby(step, direction, 1, solution);
    axpby(-step, product, 1, residual);
    const double next_norm = dot(residual, residual);
    axpby(1, residual, next_norm / squared_norm, direction);
    squared_norm = next_norm;
    popRegion();
  }
  popRegion();
  std::cout << "Converged in " << iterations << " iterations; residual " << std::sqrt(squared_norm)
            << '\n';
}

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  solve();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
