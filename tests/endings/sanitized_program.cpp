// A sound program that is linked with AddressSanitizer, which looks for leaks as it ends.
#include <Kokkos_Core.hpp>

int main() {
  const Kokkos::ScopeGuard kokkos;
  const Kokkos::View<double*, Kokkos::HostSpace> field("field", 1000);
}
