// Holds the names by which `kp run` knows Kokkos 3.7 and later, whichever the tests are built with.
// Like a Kokkos without libdl, it has nothing with which to load a tool.
#include <cstdlib>

int main() {
  if (std::getenv("Kokkos::Tools::invoke_kokkosp_callback") != nullptr)
    return 1;  // Even so, it has this.
  return std::getenv("KOKKOS_DISABLE_WARNINGS") == std::getenv("KOKKOS_MAP_DEVICE_ID_BY") ? 0 : 1;
}
