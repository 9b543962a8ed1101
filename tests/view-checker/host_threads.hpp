// Kernels on several threads: Kokkos's own where it has OpenMP, and else played with OpenMP itself.
#pragma once

#include <sched.h>

#include <Kokkos_Core.hpp>
#include <array>
#include <atomic>
#include <string>

#if !defined(KOKKOS_ENABLE_OPENMP) || defined(KP_CALLS_LLVM)
#define KP_PLAYS_KERNELS
extern "C" int omp_get_thread_num();
extern "C" int omp_get_num_threads();
#endif
#ifdef KP_CALLS_LLVM
extern "C" void fork_call(const void* place, int arguments, void* body,
                          ...) asm("__kmpc_fork_call");
#endif

inline constexpr int kScratchDoubles = 1024;

#ifdef KP_PLAYS_KERNELS
/// A Kokkos without threads has no true atomics.
template <class T>
void add_atomically(T& sum, T more) {
  T old = sum;
  for (T next = old + more;
       !__atomic_compare_exchange(&sum, &old, &next, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);)
    next = old + more;
}

template <class Launch>
void as_kernel(const std::string& label, const Launch& launch) {
  std::uint64_t id = 0;
  Kokkos::Profiling::beginParallelFor(label, 0, &id);
  launch();
  Kokkos::Profiling::endParallelFor(id);
}

template <class Body>
void on_each_thread(const std::string& label, const Body& body) {
  as_kernel(label, [&] {
#ifdef KP_CALLS_LLVM
    // As Clang would call it, with an argument that goes on the stack.
    static const std::array<int, 6> place{0, 2};
    void (*share)(int*, int*, void*, void*, void*, void*, const Body*) =
        [](int*, int*, void*, void*, void*, void*, const Body* it) { (*it)(); };
    fork_call(&place, 5, reinterpret_cast<void*>(share), nullptr, nullptr, nullptr, nullptr, &body);
#else
#pragma omp parallel
    body();
#endif
  });
}

template <class Body>
void for_range(const std::string& label, int count, const Body& body) {
  on_each_thread(label, [&] {
    const int each = (count + omp_get_num_threads() - 1) / omp_get_num_threads();
    const int first = each * omp_get_thread_num();
    for (int i = first; i < std::min(count, first + each); ++i) body(i);
  });
}

template <class Body>
void for_dynamic_range(const std::string& label, int count, const Body& body) {
  as_kernel(label, [&] {
#pragma omp parallel for schedule(dynamic, 4)
    for (int i = 0; i < count; ++i) body(i);
  });
}

struct Team {
  static int team_rank() { return omp_get_thread_num(); }
  static int team_size() { return omp_get_num_threads(); }
  /// With fences round it, as Kokkos's has.
  void team_barrier() const {
    std::atomic_thread_fence(std::memory_order_seq_cst);
    const int goal =
        (__atomic_fetch_add(arrivals, 1, __ATOMIC_RELAXED) / team_size() + 1) * team_size();
    while (__atomic_fetch_add(arrivals, zero, __ATOMIC_RELAXED) < goal) sched_yield();
    std::atomic_thread_fence(std::memory_order_seq_cst);
  }

  int* arrivals;
  int zero = 0;
};

/// One team of all threads. `body` gets it and its scratch memory.
template <class Body>
void for_team(const std::string& label, const Body& body) {
  constexpr std::size_t kTableDoubles = 2048;
  constexpr std::size_t kBytes = 8 * (kTableDoubles + kScratchDoubles);
  constexpr const char* kLabel = "Kokkos::OpenMP::scratch_mem";
  auto* scratch = static_cast<double*>(Kokkos::HostSpace().allocate(kLabel, kBytes));
  int arrivals = 0;
  const Team team{&arrivals};
  on_each_thread(label, [&] { body(team, scratch + kTableDoubles); });
  Kokkos::HostSpace().deallocate(kLabel, scratch, kBytes);
}
#else
template <class T>
void add_atomically(T& sum, T more) {
  Kokkos::atomic_add(&sum, more);
}

template <class Body>
void for_range(const std::string& label, int count, const Body& body) {
  Kokkos::parallel_for(label, Kokkos::RangePolicy<Kokkos::OpenMP>(0, count), body);
}

template <class Body>
void for_dynamic_range(const std::string& label, int count, const Body& body) {
  using Dynamic = Kokkos::RangePolicy<Kokkos::OpenMP, Kokkos::Schedule<Kokkos::Dynamic> >;
  Kokkos::parallel_for(label, Dynamic(0, count).set_chunk_size(4), body);
}

using Team = Kokkos::TeamPolicy<Kokkos::OpenMP>::member_type;

template <class Body>
void for_team(const std::string& label, const Body& body) {
  Kokkos::TeamPolicy<Kokkos::OpenMP> policy(1, Kokkos::OpenMP().concurrency());
  Kokkos::parallel_for(
      label, policy.set_scratch_size(0, Kokkos::PerTeam(8 * kScratchDoubles)),
      [&](const Team& team) {
        body(team, static_cast<double*>(team.team_shmem().get_shmem(8 * kScratchDoubles)));
      });
}
#endif
