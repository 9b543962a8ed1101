// Links the tools in. Arguments: the tools, and their options.
#include <Kokkos_Core.hpp>
#include <iostream>

#include "kp_all.hpp"
#include "kp_space_time_stack.hpp"

int main(int argc, char** argv) try {
  const auto events = KokkosTools::get_event_set(argv[1], argc > 2 ? argv[2] : nullptr);
  KokkosTools::get_event_set("kernel-logger", "");  // Fetched later, but never used.
  if (events.init == nullptr) std::cout << "no callbacks\n";
  Kokkos::Tools::Experimental::set_callbacks(events);
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Kokkos::View<double*> view(Kokkos::view_alloc(Kokkos::WithoutInitializing, "view"), 131072);
  Kokkos::parallel_for("linked", 1, KOKKOS_LAMBDA(int){});
  if (KokkosTools::SpaceTimeStack::State::get().find("linked") != nullptr) std::cout << "queried\n";
} catch (const std::exception& error) {
  std::cout << error.what() << '\n';
  return 3;
}
