// What this build of Kokkos Tools holds.
#pragma once

#ifndef USE_MPI
#define USE_MPI 0
#endif
/* #undef KOKKOSTOOLS_HAS_NVTX */
/* #undef KOKKOSTOOLS_HAS_ROCTX */
/* #undef KOKKOSTOOLS_HAS_SYSTEMTAP */
/* #undef KOKKOSTOOLS_HAS_VTUNE */
