// What the planted MPI programs share.
#pragma once

#include <mpi.h>

#include <chrono>
#include <cstdio>
#include <thread>

#include "runtime/kokkos/kp_callbacks.hpp"

// Open MPI 5 calls itself MPI 3.1, but has most of MPI 4 apart from the large counts.
#define KP_HAS_SESSIONS (MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5)

namespace planted {

inline const kp::Callbacks* g_kokkos = nullptr;
inline MPI_Comm g_all = MPI_COMM_NULL;
inline int g_rank = 0;
inline int g_size = 1;
inline MPI_Request g_early_request = MPI_REQUEST_NULL;  ///< Made before Kokkos starts.
inline void* g_stubs = nullptr;

template <class Work>
void region(const char* name, Work work) {
  if (g_kokkos->push_profile_region != nullptr) g_kokkos->push_profile_region(name);
  work();
  if (g_kokkos->pop_profile_region != nullptr) g_kokkos->pop_profile_region();
}

inline void kernel(const char* name, long milliseconds) {
  std::uint64_t id = 0;
  g_kokkos->begin_parallel_for(name, 1, &id);
  std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
  g_kokkos->end_parallel_for(id);
}

inline void say(const char* text) {
  std::puts(text);
  std::fflush(stdout);
}

// Those of planted_sizes.cpp, for two ranks.
void sizes(long count);
void newer_calls(long count);
void persistent(long count);
void early_request(long count);

// Those of planted_troubles.cpp.
void ring(long count);
void leave_by_handler(bool throws);
/// By MPI_Abort for 0, or else by an error in a call that is measured (1) or is not (2).
void end_the_job(long how);
void with_stubs(long count);

}  // namespace planted
