// Prints the nanoseconds that one empty kernel takes through the real Kokkos.
#include <Kokkos_Core.hpp>
#include <chrono>
#include <cstdio>
#include <string>

int main(int argc, char** argv) try {
  constexpr int kLaunches = 500000;
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const std::string label = "an empty kernel with a label of forty ch";
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < kLaunches; ++i) Kokkos::parallel_for(label, 1, KOKKOS_LAMBDA(int){});
  const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
  std::fprintf(stderr, "\n%f\n", time.count() / kLaunches);
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
