// DualViews that are not marked or not synced, each with a cured twin.
//
//   planted_stale SCENARIO [cured]
#include <Kokkos_Core.hpp>
#include <Kokkos_DualView.hpp>
#include <cstdio>
#include <map>
#include <string>

#include "Kokkos_PlayedDualView.hpp"

namespace {

#ifdef KOKKOS_ENABLE_CUDA
using Dual = Kokkos::DualView<double*>;
#else
using Dual = PlayedDualView;
#endif
using Doubles = Kokkos::View<double*>;

constexpr int kSize = 1000;
bool g_is_cured = false;

void fill_host(Dual& dual, double value) {
  for (int i = 0; i < kSize; ++i) dual.view_host()(i) = value;
}

void fill_device(const Doubles& side, double value) {
  Kokkos::parallel_for(
      "produce", kSize, KOKKOS_LAMBDA(int i) { side(i) = value; });
}

void consume(const Doubles& side) {
  double sum = 0;
  Kokkos::parallel_reduce(
      "consume", kSize,
      KOKKOS_LAMBDA(int i, double& part) {
        part += side(i);  // reads the device's side
      },
      sum);
  std::printf("sum %g\n", sum);
}

void host_unmarked() {
  Dual cutoff("cutoff", kSize);  // makes the cutoffs
  fill_host(cutoff, 2);
  if (g_is_cured) cutoff.modify_host();
  cutoff.sync_device();
  consume(cutoff.view_device());
}

void device_unmarked() {
  Dual force("force", kSize);
  fill_device(force.view_device(), 2);
  Kokkos::fence();
  if (g_is_cured) force.modify_device();
  force.sync_host();  // has nothing to do
  std::printf("first %g\n", force.view_host()(0));
}

void no_sync() {
  Dual mass("mass", kSize);
  for (int step = 1; step <= 3; ++step) {
    fill_host(mass, step);
    mass.modify_host();  // marks the masses
    if (g_is_cured || step < 3) mass.sync_device();
    consume(mass.view_device());
  }
}

void both_marked() {
  Dual charge("charge", kSize);
  charge.view_host()(0) = 1;
  charge.modify_host();
  if (g_is_cured) charge.sync_device();
  fill_device(charge.view_device(), 2);
  charge.modify_device();  // marks the other side
  charge.sync_host();
}

void never_synced() {
  Dual energy("energy", kSize);
  fill_host(energy, 1);
  energy.modify_host();
  fill_device(energy.view_device(), 2);
  if (g_is_cured) energy.clear_sync_state();
}

void lost() {
  Dual speed("speed", kSize);
  fill_device(speed.view_device(), 2);
  if (g_is_cured) speed.modify_device();
  if (g_is_cured) speed.sync_host();
  speed.view_host()(0) = 1;
  speed.modify_host();
  speed.sync_device();  // overwrites the kernel's work
}

void mirror() {
  const Doubles radius("radius", kSize);
  const auto host = Kokkos::create_mirror(radius);
  host(3) = 1;
  consume(radius);
  if (g_is_cured) Kokkos::deep_copy(radius, host);
}

/// Sides that are stale while nothing needs them.
void on_purpose() {
  Dual table("table", kSize);
  const Doubles other("other", kSize);
  fill_host(table, 1);
  table.modify_host();
  consume(other);
  table.clear_sync_state();
  for (int step = 2; step < 5; ++step) {
    fill_device(table.view_device(), step);
    table.modify_device();
    consume(table.view_device());
  }
  table.sync_host();
  fill_host(table, 5);
  Kokkos::deep_copy(table.view_device(), table.view_host());
  consume(table.view_device());
  Kokkos::deep_copy(table.view_device(), 0);
  fill_host(table, 6);
  table.modify_host();
  table.sync_device();
  consume(table.view_device());
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> scenarios{{"host-unmarked", host_unmarked},
                                                    {"device-unmarked", device_unmarked},
                                                    {"no-sync", no_sync},
                                                    {"both-marked", both_marked},
                                                    {"never-synced", never_synced},
                                                    {"lost", lost},
                                                    {"mirror", mirror},
                                                    {"on-purpose", on_purpose}};
  g_is_cured = argc > 2;
  const Kokkos::ScopeGuard kokkos(argc, argv);
  scenarios.at(argv[1])();
}
