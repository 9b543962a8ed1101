cmake_minimum_required(VERSION 3.18)
project(KokkosTools VERSION 5.3.0 LANGUAGES CXX
  DESCRIPTION "Profiling and debugging tools for Kokkos programs")

option(KokkosTools_ENABLE_SINGLE "Also build libkokkostools, with every tool in it" OFF)
option(KokkosTools_ENABLE_MPI "Collective reports; the tools that have them then need MPI" OFF)
option(KokkosTools_ENABLE_EXAMPLES "Build the examples (needs Kokkos)" OFF)
option(KokkosTools_ENABLE_TESTS "Build the tests and benchmarks (needs Kokkos)" OFF)
option(KokkosTools_WARNINGS_AS_ERRORS "Fail on compiler warnings" OFF)

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(BuildSettings)
include(Dependencies)
include(AddTool)
include(Vendors)

add_subdirectory(common)
add_subdirectory(debugging)
add_subdirectory(profiling)
add_subdirectory(common/single) # After every tool, since it holds them all.
include(Package)

if(KokkosTools_ENABLE_EXAMPLES OR KokkosTools_ENABLE_TESTS)
  include(UseKokkos)
  add_subdirectory(examples)
endif()
if(KokkosTools_ENABLE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

kp_print_tool_table()
