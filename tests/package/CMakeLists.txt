# A user's project, which check.cmake builds against an installed copy.
cmake_minimum_required(VERSION 3.18)
project(UserProject CXX)
set(CMAKE_CXX_EXTENSIONS OFF)

include(../../cmake/UseKokkos.cmake)
find_package(KokkosTools 5.2 REQUIRED)

add_library(program OBJECT ../single/linked_program.cpp)
target_link_libraries(program PRIVATE
  Kokkos::kokkos KokkosTools::kokkostools KokkosTools::space_time_stack_query)
add_executable(with_shared $<TARGET_OBJECTS:program>)
target_link_libraries(with_shared PRIVATE Kokkos::kokkos KokkosTools::kokkostools)
add_executable(with_static $<TARGET_OBJECTS:program>)
target_link_libraries(with_static PRIVATE Kokkos::kokkos KokkosTools::kokkostools_static)
