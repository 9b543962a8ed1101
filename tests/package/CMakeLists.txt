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

# The same program and the query API's tests, as they were compiled against an earlier release.
add_library(old_headers OBJECT ../single/linked_program.cpp)
add_executable(old_headers_queries ../space-time-stack/query_test.cpp)
find_package(GTest CONFIG REQUIRED)
foreach(target old_headers old_headers_queries)
  target_include_directories(${target} PRIVATE headers-5.3.0)
  target_compile_features(${target} PRIVATE cxx_std_17)
  target_link_libraries(${target} PRIVATE Kokkos::kokkos GTest::gtest ${CMAKE_DL_LIBS})
endforeach()
add_executable(old_headers_shared $<TARGET_OBJECTS:old_headers>)
target_link_libraries(old_headers_shared PRIVATE Kokkos::kokkos KokkosTools::kokkostools)
add_executable(old_headers_static $<TARGET_OBJECTS:old_headers>)
target_link_libraries(old_headers_static PRIVATE Kokkos::kokkos KokkosTools::kokkostools_static)
