// Built twice, to the same code on other lines, so that one can take the other's addresses.
#include "planted.hpp"

extern "C" [[gnu::visibility("default")]] void run_plugin() {
  for (volatile int step = 0; step < 1000; step = step + 1) {
#line KP_LINE
    Kokkos::Profiling::pushRegion("plugin");
    Kokkos::Profiling::popRegion();
  }
}
