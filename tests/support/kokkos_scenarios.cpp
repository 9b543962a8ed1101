// Real Kokkos programs that know nothing of any tool. The first argument picks one.
#include <unistd.h>

#include <Kokkos_Core.hpp>
#include <Kokkos_Profiling_ProfileSection.hpp>
#include <array>
#include <cstdio>
#include <iostream>
#include <map>
#include <stdexcept>
#include <string>

using Vector = Kokkos::View<double*>;
using Kokkos::Profiling::popRegion;
using Kokkos::Profiling::pushRegion;

// Global, since their names stand for the kernels that have no label.
struct Scale {
  Vector values;
  KOKKOS_FUNCTION void operator()(int i) const { values(i) *= 2; }
};
struct Tag {};
struct Shift {
  Vector values;
  KOKKOS_FUNCTION void operator()(Tag /*tag*/, int i) const { values(i) += 1; }
};

namespace scenarios {

Vector uninitialised(const std::string& label, std::size_t size) {
  return Vector(Kokkos::view_alloc(Kokkos::WithoutInitializing, label), size);
}

void launch(const std::string& label) { Kokkos::parallel_for(label, 1, KOKKOS_LAMBDA(int){}); }

void tour() {
  constexpr int kSize = 524288;
  pushRegion("setup");
  const Vector a("a", kSize);
  const Vector b = uninitialised("b", kSize);
  Kokkos::parallel_for(
      "fill", kSize, KOKKOS_LAMBDA(int i) { a(i) = 1; });
  Kokkos::deep_copy(b, a);
  popRegion();

  pushRegion("solve");
  {
    Kokkos::Profiling::ProfilingSection steps("steps");
    steps.start();
    for (int step = 0; step < 3; ++step) {
      pushRegion("step");
      Kokkos::parallel_for(kSize, Scale{b});
      double sum = 0;
      Kokkos::parallel_reduce(
          "sum", kSize, KOKKOS_LAMBDA(int i, double& part) { part += b(i); }, sum);
      popRegion();
    }
    steps.stop();
  }
  Kokkos::parallel_for(Kokkos::RangePolicy<Tag>(0, kSize), Shift{b});
  {
    const Vector tmp = uninitialised("tmp", kSize / 2);
    Kokkos::parallel_scan(
        "prefix", kSize / 2, KOKKOS_LAMBDA(int i, double& part, bool last) {
          if (last) tmp(i) = part;
          part += b(i);
        });
  }
  Kokkos::Profiling::markEvent("checkpoint");
#if KOKKOS_VERSION >= 30500
  Kokkos::fence("user fence");
#endif
  popRegion();
}

void copy_mirrors(std::size_t size) {
  const std::array<Vector, 3> views{uninitialised("x", size), uninitialised("y", size),
                                    uninitialised("z", size)};
  for (const Vector& view : views) {
    const auto mirror = Kokkos::create_mirror_view(view);
    Kokkos::deep_copy(mirror, view);
    Kokkos::deep_copy(view, mirror);
  }
}

void fill_and_copy() {
  const Vector a = uninitialised("a", 100 * 131072);
  const Vector b = uninitialised("b", 100 * 131072);
  Kokkos::deep_copy(a, 1.0);
  Kokkos::deep_copy(b, a);
}

void view_named_scalar() {
  const Kokkos::View<double*, Kokkos::HostSpace> source("Scalar", 131072);
  const Kokkos::View<double*, Kokkos::HostSpace> destination("b", 131072);
  Kokkos::deep_copy(destination, source);
}

void printing() {
  std::puts("by printf");
  launch("first");
  std::cout << "by cout\n";
  launch("second");
}

void waiting() {
  launch("before the wait");
  usleep(1);  // ThreadSanitizer loses a signal that comes as a thread's first sleep begins.
  std::cout << "waiting" << std::endl;
  while (true) pause();
}

void throwing() {
  pushRegion("attempt");
  try {
    Kokkos::deep_copy(Vector("long", 1 << 20), Vector("short", 1 << 19));
  } catch (const std::runtime_error&) {
    launch("recovery");
  }
  popRegion();
  launch("afterwards");
}

void regions_in_a_kernel() {
  Kokkos::parallel_for("host", Kokkos::RangePolicy<Kokkos::DefaultHostExecutionSpace>(0, 4),
                       [](int) {
                         pushRegion("inner");
                         usleep(1000);
                         popRegion();
                       });
}

void held_view() {
  pushRegion("holding");
  {
    const Kokkos::View<char*, Kokkos::HostSpace> view("view", 80'000'000);
    usleep(300'000);
  }
  usleep(100'000);
  popRegion();
}

void growing_scratch() {
  using Teams = Kokkos::TeamPolicy<Kokkos::DefaultHostExecutionSpace>;
  for (const int bytes : {100, 100'000}) {
    Kokkos::parallel_for("teams", Teams(4, 1).set_scratch_size(1, Kokkos::PerTeam(bytes)),
                         [](const Teams::member_type&) {});
  }
}

}  // namespace scenarios

int main(int argc, char** argv) try {
  const std::map<std::string, void (*)()> all{
      {"tour", scenarios::tour},
      {"mirrors", [] { scenarios::copy_mirrors(100'000'000); }},
      {"waiting", scenarios::waiting},
      {"fill-and-copy", scenarios::fill_and_copy},
      {"view-named-scalar", scenarios::view_named_scalar},
      {"printing", scenarios::printing},
      {"printing-unsynchronised", scenarios::printing},
      {"regions-in-a-kernel", scenarios::regions_in_a_kernel},
      {"growing-scratch", scenarios::growing_scratch},
      {"held-view", scenarios::held_view},
      {"throwing", scenarios::throwing}};
  const std::string name = argc > 1 ? argv[1] : "";
  if (name == "printing-unsynchronised") std::ios::sync_with_stdio(false);
  const Kokkos::ScopeGuard kokkos(argc, argv);
  all.at(name)();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
