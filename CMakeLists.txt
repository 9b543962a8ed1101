cmake_minimum_required(VERSION 3.18)
set(parent_version "${CMAKE_PROJECT_VERSION}")
project(KokkosTools VERSION 5.4.0 LANGUAGES CXX
  DESCRIPTION "Profiling and debugging tools for Kokkos programs")
string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" KP_IS_TOP_LEVEL)
if(NOT KP_IS_TOP_LEVEL AND NOT parent_version)
  # CMake gives our version to a parent that has none, and its packages would carry it.
  foreach(part "" _MAJOR _MINOR _PATCH _TWEAK)
    unset(CMAKE_PROJECT_VERSION${part} CACHE)
  endforeach()
endif()

option(KokkosTools_ENABLE_SINGLE "Also build libkokkostools, with every tool in it" OFF)
option(KokkosTools_ENABLE_MPI "One report for all ranks of an MPI job" OFF)
option(KokkosTools_ENABLE_EXAMPLES "Build the examples (needs Kokkos)" OFF)
option(KokkosTools_ENABLE_TESTS "Build the tests and benchmarks (needs Kokkos)" OFF)
option(KokkosTools_WARNINGS_AS_ERRORS "Fail on compiler warnings" OFF)

# By path, since a parent project may have modules of the same names.
include(cmake/BuildSettings.cmake)
include(cmake/InstallFolders.cmake)
include(cmake/Dependencies.cmake)
include(cmake/AddTool.cmake)
include(cmake/Vendors.cmake)
include(cmake/ctest/KokkosToolsTest.cmake)

add_subdirectory(common)
add_subdirectory(debugging)
add_subdirectory(profiling)
add_subdirectory(common/single) # After every tool, since it holds them all.
include(cmake/BuildTime.cmake)
include(cmake/Package.cmake)

if(KokkosTools_ENABLE_EXAMPLES OR KokkosTools_ENABLE_TESTS)
  include(cmake/UseKokkos.cmake)
  add_subdirectory(examples)
endif()
if(KokkosTools_ENABLE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

kp_print_tool_table()
