add_library(test_support STATIC files.cpp job.cpp perfetto_trace.cpp scenario.cpp stand_in.cpp
  test_clock.cpp testing.cpp)
target_include_directories(test_support PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(test_support PUBLIC kp_runtime kp::json GTest::gmock)
target_compile_definitions(test_support PRIVATE
  KP_SOURCE_DIR="${PROJECT_SOURCE_DIR}" KP_KOKKOS_VERSION="${Kokkos_VERSION}"
  KP_EMULATOR="${CMAKE_CROSSCOMPILING_EMULATOR}")
# Two units, since the programs that stand for users' take only the first.
set_target_properties(test_support PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(files.cpp job.cpp scenario.cpp stand_in.cpp PROPERTIES UNITY_GROUP jobs)
set_source_files_properties(perfetto_trace.cpp testing.cpp PROPERTIES UNITY_GROUP checks)

# Parsing GoogleTest and the JSON library is much of a suite's build, so it is done once for all.
add_executable(test_headers "${PROJECT_SOURCE_DIR}/cmake/precompiled.cpp")
target_link_libraries(test_headers PRIVATE test_support GTest::gmock_main)
target_precompile_headers(test_headers PRIVATE <filesystem> <fstream> <random> <thread> <fmt/core.h>
  <gmock/gmock.h> <nlohmann/json.hpp>)

function(kp_add_test_suite suite)
  add_executable(${suite} ${ARGN})
  target_link_libraries(${suite} PRIVATE test_support GTest::gmock_main)
  target_precompile_headers(${suite} REUSE_FROM test_headers)
endfunction()

add_library(test_clock OBJECT replace_clocks.cpp)
target_include_directories(test_clock PRIVATE "${PROJECT_SOURCE_DIR}/common" "${PROJECT_SOURCE_DIR}/tests")

kp_add_kokkos_program(kokkos_scenarios kokkos_scenarios.cpp)

function(kp_add_test_library name source)
  add_library(${name} MODULE ${source})
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}/common")
  target_compile_definitions(${name} PRIVATE ${ARGN})
  target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS})
endfunction()
kp_add_test_library(third_party_a third_party_tool.cpp NAME="a" FIRST_ID=1000)
kp_add_test_library(third_party_b third_party_tool.cpp NAME="b" FIRST_ID=2000)
kp_add_test_library(wrapping_tool wrapping_tool.cpp)
kp_add_test_library(mock_profiler ../connectors/mock_profiler.cpp)
target_link_libraries(mock_profiler PRIVATE $<TARGET_NAME_IF_EXISTS:kp::NVTX>)
if(KP_SANITIZER MATCHES undefined)
  target_compile_options(mock_profiler PRIVATE -fno-sanitize=function) # It stands for C libraries.
endif()
kp_add_test_library(waiting_profiler ../connectors/waiting_profiler.cpp)
target_link_options(waiting_profiler PRIVATE LINKER:-soname,libcuda.so.1)
target_compile_options(waiting_profiler PRIVATE -fno-sanitize=all) # It stands for a C library.
