// Prints the team size that a kernel with Kokkos::AUTO got. Prints nothing where there is no
// choice.
#include <Kokkos_Core.hpp>
#include <cstdio>

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
#if defined(KOKKOS_ENABLE_TUNING) && defined(KOKKOS_ENABLE_OPENMP)
  using Teams = Kokkos::TeamPolicy<Kokkos::OpenMP>;
  const Kokkos::View<int, Kokkos::HostSpace> size("size");
  Kokkos::parallel_for("teams", Teams(1, Kokkos::AUTO), [=](const Teams::member_type& team) {
    if (team.team_rank() == 0) size() = team.team_size();
  });
  Kokkos::fence();
  std::printf("team size %d\n", size());
#endif
}
