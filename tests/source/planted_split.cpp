#include "planted.hpp"

// With Kokkos inlined into it, only the .dwo file knows its own lines.
[[gnu::noinline, gnu::flatten]] void launch() {
  Kokkos::parallel_for("split", OneItem(0, 1), Nothing{});  // [split]
  Kokkos::fence();
}

int main(int argc, char** argv) {
  Kokkos::initialize(argc, argv);
  launch();
  Kokkos::finalize();
}
