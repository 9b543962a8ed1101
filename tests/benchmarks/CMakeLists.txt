find_package(benchmark QUIET)
if(NOT benchmark_FOUND OR KP_SANITIZER)
  return()
endif()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
add_executable(tool_costs tool_costs.cpp workloads.cpp)
target_link_libraries(tool_costs PRIVATE test_support benchmark::benchmark)
kp_add_kokkos_program(empty_kernels empty_kernels.cpp)
