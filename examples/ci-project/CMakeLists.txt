# A project of its own, whose tests run under the installed tools. docs/ci.md walks through it.
#   cmake -S examples/ci-project -B build-ci -DKokkosTools_ROOT=<the installed folder>
cmake_minimum_required(VERSION 3.18)
project(Heat CXX)

find_package(Kokkos REQUIRED)
find_package(KokkosTools 5.4 REQUIRED)

# Debian's Kokkos 3.4 names an include folder that does not exist.
if(Kokkos_VERSION VERSION_LESS 3.5)
  set_target_properties(Kokkos::kokkos PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${Kokkos_INCLUDE_DIRS}")
endif()

add_executable(heat heat.cpp)
target_link_libraries(heat PRIVATE Kokkos::kokkos)
target_compile_options(heat PRIVATE -O2 -g1)

set(FAULT "" CACHE STRING "A fault to plant, to see a test fail: nan, peak, fence or copy")

include(CTest)
kokkostools_add_test(NAME answers COMMAND heat 10 ${FAULT} CHECK)
kokkostools_add_test(NAME memory COMMAND heat 10 ${FAULT} LIMITS memory=80MiB allocations@step=0)
kokkostools_add_test(NAME copies COMMAND heat 10 ${FAULT} BASELINE baseline FAIL_ON copies)
# Kokkos tells tools of its fences from 3.5 on.
if(Kokkos_VERSION VERSION_GREATER_EQUAL 3.5)
  kokkostools_add_test(NAME fences COMMAND heat 10 ${FAULT} LIMITS fences@step=0)
endif()
