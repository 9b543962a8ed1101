// Times each iteration of a benchmark from inside the program.
// Run it with KOKKOS_TOOLS_LIBS naming kp_space_time_stack.so.
#include <Kokkos_Core.hpp>
#include <iostream>

#include "kp_space_time_stack.hpp"

using KokkosTools::SpaceTimeStack::State;

void iterate(const Kokkos::View<double*>& values) {
  Kokkos::Profiling::pushRegion("iteration");
  Kokkos::parallel_for(
      "scale", values.size(), KOKKOS_LAMBDA(int i) { values(i) = 2 * values(i) + 1; });
  Kokkos::Profiling::popRegion();
}

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Kokkos::View<double*> values("values", 1 << 22);
  for (int i = 0; i < 3; ++i) {
    const State before = State::get();
    iterate(values);
    const State iteration = State::get() - before;
    if (const auto* kernel = iteration.find("iteration/scale")) {
      std::cout << "iteration " << i << ": " << kernel->total_runtime << " s\n";
    }
  }
  std::cout << State::get();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
