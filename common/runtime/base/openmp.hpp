#pragma once

#include "runtime/base/vendor_library.hpp"

namespace kp {

/// The program's own OpenMP runtime. What it lacks is null.
struct OpenMp {
  static FoundSymbol find(const char* symbol) { return find_symbol(RTLD_DEFAULT, symbol); }

  bool has_teams() const { return are_all_found(parallel, thread_num, num_threads, max_threads); }
  /// Runs `work`, which must not throw, on each thread of a new parallel region.
  template <class Work>
  void run_on_team(Work work) const {
    parallel([](void* it) { (*static_cast<Work*>(it))(); }, &work, 0, 0);
  }

  /// GCC's entry to a parallel region, which LLVM's and Intel's runtimes have too.
  void (*parallel)(void (*)(void*), void*, unsigned, unsigned) = find("GOMP_parallel");
  int (*thread_num)() = find("omp_get_thread_num");
  int (*num_threads)() = find("omp_get_num_threads");
  int (*max_threads)() = find("omp_get_max_threads");
  int (*in_parallel)() = find("omp_in_parallel");
  int (*level)() = find("omp_get_level");
  int (*num_places)() = find("omp_get_num_places");
  int (*place_num_procs)(int) = find("omp_get_place_num_procs");
  void (*place_proc_ids)(int, int*) = find("omp_get_place_proc_ids");
};

}  // namespace kp
