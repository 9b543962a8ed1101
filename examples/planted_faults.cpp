// A program with each fault that `kp report` looks for, and a mended twin of each that follows its
// advice. It prints how long each took.
//
//   kp run -- planted_faults [FAULT] [mended]
//
// With no FAULT it runs them all. `imbalance` and `serial-region` need two ranks, and `fences`
// Kokkos 3.5. The faults of threads and cores need OpenMP and `--hotspots`. For `crowded-cores`,
// bind two threads to one core, and for `unused-cores` run fewer threads than there are cores.
#include <Kokkos_Core.hpp>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <map>
#include <string>
#include <vector>

using Vector = Kokkos::View<double*>;
using HostVector = Kokkos::View<double*, Kokkos::HostSpace>;
constexpr bool kIsOnDevice =
    !Kokkos::SpaceAccessibility<Kokkos::HostSpace, Vector::memory_space>::accessible;
constexpr int kSize = kIsOnDevice ? 1 << 21 : 1 << 19;

void smooth(const Vector& values, int sweeps) {
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    Kokkos::parallel_for(
        "smooth", kSize, KOKKOS_LAMBDA(int i) { values(i) = sqrt(values(i) + 2); });
  }
}

void short_kernels(const Vector& values, bool mended) {
  constexpr int kCells = 1 << 18;
  const int per_launch = mended ? kCells : 1;
  for (int first = 0; first < kCells; first += per_launch) {
    Kokkos::parallel_for(
        "cells", per_launch, KOKKOS_LAMBDA(int i) { values(first + i) += 1; });
  }
  smooth(values, 4);
}

void allocation_in_loop(const Vector& values, bool mended) {
  constexpr int kWorkSize = 5 << 20;
  Vector work;
  for (int step = 0; step < (kIsOnDevice ? 1000 : 24); ++step) {
    if (step == 0 || !mended) work = Vector("work", kWorkSize);
    Kokkos::parallel_for(
        "spread", kWorkSize, KOKKOS_LAMBDA(int i) { work(i) = values(i % kSize); });
  }
}

void repeated_copy(const Vector& values, bool mended) {
  const HostVector source("constants", 1 << 22);
  const Vector constants("constants in use", source.size());
  for (int step = 0; step < 100; ++step) {
    if (step == 0 || !mended) Kokkos::deep_copy(constants, source);
    smooth(values, 1);
  }
}

// A fence costs a device the overlap of the next launch. It costs a CPU so little that it takes
// one in an inner loop to matter.
void fences(const Vector& values, bool mended) {
  for (int step = 0; step < (kIsOnDevice ? 20000 : 20); ++step) {
    smooth(values, 1);
    for (int i = 0; !mended && i < (kIsOnDevice ? 1 : 20000); ++i) Kokkos::fence();
  }
}

KOKKOS_INLINE_FUNCTION double table_entry(int i) {
  double value = i;
  for (int round = 0; round < 8; ++round) value = sqrt(value + 2);
  return value;
}

/// The table never changes. With one thread a kernel is no quicker, so the cure is to make it once.
void make_table(const Vector& table, const HostVector& on_host, bool mended, bool is_first) {
  if (mended && Kokkos::DefaultExecutionSpace().concurrency() > 1) {
    Kokkos::parallel_for(
        "make table", table.size(), KOKKOS_LAMBDA(int i) { table(i) = table_entry(i); });
  } else if (is_first || !mended) {
    for (int i = 0; i < on_host.extent_int(0); ++i) on_host(i) = table_entry(i);
  }
}

void host_work(const Vector& values, bool mended, bool is_in_loop) {
  constexpr int kSteps = 40;
  constexpr int kRoundsOfSetUp = 250;  // A set-up of under half a second makes no finding.
  const Vector table("table", 1 << 18);
  const HostVector on_host("table on the host", table.size());
  for (int round = 0; !is_in_loop && round < kRoundsOfSetUp; ++round)
    make_table(table, on_host, mended, round == 0);
  for (int step = 0; step < kSteps; ++step) {
    if (is_in_loop) make_table(table, on_host, mended, step == 0);
    smooth(values, 1);
  }
}

template <class Schedule>
void update_surface(const Vector& values) {
  constexpr int kRows = 256;
  constexpr int kColumns = kSize / kRows;
  // Only the first rows lie at the surface, and a static schedule gives them all to one thread.
  Kokkos::parallel_for(
      "update surface",
      Kokkos::RangePolicy<Kokkos::Schedule<Schedule>>(0, kRows, Kokkos::ChunkSize(1)),
      KOKKOS_LAMBDA(int row) {
        for (int i = 0; row < kRows / 2 && i < kColumns; ++i)
          values(row * kColumns + i) = table_entry(i);
      });
}

void uneven_threads(const Vector& values, bool mended) {
  for (int step = 0; step < (kIsOnDevice ? 1 : 40); ++step)
    mended ? update_surface<Kokkos::Dynamic>(values) : update_surface<Kokkos::Static>(values);
}

void even_threads(const Vector& values, bool /*mended*/) { uneven_threads(values, true); }

void imbalance(const Vector& values, bool mended) {
  const char* rank = std::getenv("OMPI_COMM_WORLD_RANK");
  smooth(values, mended ? 110 : rank != nullptr && std::string(rank) == "1" ? 200 : 20);
}

// For `kp scale`: the ranks share the sweeps, but rank 0 alone does a part, unless it is mended.
void serial_region(const Vector& values, bool mended) {
  const auto launcher_says = [](const char* variable, int otherwise) {
    const char* value = std::getenv(variable);
    return value != nullptr ? std::stoi(value) : otherwise;
  };
  const int ranks = launcher_says("OMPI_COMM_WORLD_SIZE", 1);
  Kokkos::Profiling::pushRegion("shared");
  smooth(values, 160 / ranks);
  Kokkos::Profiling::popRegion();
  Kokkos::Profiling::pushRegion("summary");
  smooth(values, mended ? 80 / ranks : launcher_says("OMPI_COMM_WORLD_RANK", 0) == 0 ? 80 : 0);
  Kokkos::Profiling::popRegion();
}

void relax(const char* label, const Vector& values, int count) {
  Kokkos::parallel_for(
      label, count, KOKKOS_LAMBDA(int i) { values(i) = sqrt(values(i) + 2); });
}

/// Calls `step` with each number below `steps`, in a region.
template <class Step>
void take_steps(int steps, Step step) {
  for (int number = 0; number < steps; ++number) {
    Kokkos::Profiling::pushRegion("step");
    step(number);
    Kokkos::Profiling::popRegion();
  }
}

// Particles that have left stay in the list, unless it is mended.
void drift(const Vector& values, bool mended) {
  constexpr int kSteps = 1000;
  take_steps(kSteps, [&](int step) {
    relax("field", values, kSize / 16);
    relax("particles", values, kSize / 16 + (mended ? 0 : kSize / 4 / kSteps * step));
  });
}

void slow_steps(const Vector& values, bool mended) {
  take_steps(1000, [&](int step) {
    relax("field", values, kSize / 8);
    if (mended ? step != 999 : step % 100 != 99) return;
    Kokkos::Profiling::pushRegion("diagnostics");
    smooth(values, 12);
    Kokkos::Profiling::popRegion();
  });
}

void growing_memory(const Vector& values, bool mended) {
  std::vector<Vector> history;
  take_steps(200, [&](int) {
    if (!mended || history.empty()) history.emplace_back("snapshot", 1 << 14);
    relax("field", values, kSize / 2);
  });
}

void leak(const Vector& values, bool mended) {
  void* table = Kokkos::kokkos_malloc("lookup table", 12 << 20);
  smooth(values, 4);
  if (mended) Kokkos::kokkos_free(table);
}

void unlabelled_kernels(const Vector& values, bool mended) {
  if (mended) return smooth(values, 20);
  for (int sweep = 0; sweep < 20; ++sweep) {
    Kokkos::parallel_for(
        kSize, KOKKOS_LAMBDA(int i) { values(i) = sqrt(values(i) + 2); });
  }
}

int main(int argc, char** argv) try {
  const std::map<std::string, void (*)(const Vector&, bool)> faults{
      {"short-kernels", short_kernels},
      {"allocation-in-loop", allocation_in_loop},
      {"repeated-copy", repeated_copy},
      {"fences", fences},
      {"host-setup", [](const Vector& values, bool mended) { host_work(values, mended, false); }},
      {"outside-kokkos",
       [](const Vector& values, bool mended) { host_work(values, mended, true); }},
      {"uneven-threads", uneven_threads},
      {"crowded-cores", even_threads},
      {"unused-cores", even_threads},
      {"imbalance", imbalance},
      {"serial-region", serial_region},
      {"drift", drift},
      {"slow-steps", slow_steps},
      {"growing-memory", growing_memory},
      {"leak", leak},
      {"unlabelled-kernels", unlabelled_kernels}};
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const bool mended = argv[argc - 1] == std::string("mended");
  const bool runs_all = argc == (mended ? 2 : 1);
  if (!runs_all && faults.count(argv[1]) == 0) throw std::runtime_error("there is no such fault");

  const Vector values("values", kSize);
  for (const auto& [name, work] : faults) {
    if (!runs_all && name != argv[1]) continue;
    const Kokkos::Timer timer;
    Kokkos::Profiling::pushRegion(name);
    work(values, mended);
    Kokkos::fence();
    Kokkos::Profiling::popRegion();
    std::cout << name << " took " << timer.seconds() << " s\n";
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
