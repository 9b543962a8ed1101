// Stands for a profiler that a site preloads. Handles fit in a word in either family of MPI.
#include <dlfcn.h>

#include <cstdint>
#include <cstdio>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int MPI_Barrier(std::uintptr_t communicator) {
  // In one piece: MPICH unbuffers stdout, where `puts` writes the line's end apart.
  std::fputs("the site's wrapper saw a barrier\n", stdout);
  return reinterpret_cast<int (*)(std::uintptr_t)>(dlsym(RTLD_DEFAULT, "PMPI_Barrier"))(
      communicator);
}
