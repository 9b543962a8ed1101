if(NOT KokkosTools_ENABLE_SINGLE)
  message(FATAL_ERROR "The tests cover the single library too: set KokkosTools_ENABLE_SINGLE=ON.")
endif()
find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)
find_program(KP_JSONSCHEMA jsonschema REQUIRED)
include(GoogleTest)

get_property(tools GLOBAL PROPERTY KP_TOOLS)
list(JOIN tools " " tools)
add_subdirectory(benchmarks)

# Test code stands in for other people's programs, and gains nothing from the optimiser.
set(CMAKE_CXX_VISIBILITY_PRESET default)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
add_compile_options(-O0)
add_subdirectory(support)

add_subdirectory(kp)
add_subdirectory(callbacks)
add_subdirectory(endings)
add_subdirectory(fuzz)
add_subdirectory(gpu)
add_subdirectory(source)
add_subdirectory(tuning)
add_subdirectory(view-checker)
kp_add_tool(kp_pretend_source SOURCES outside/pretend_source.cpp UNLISTED)

kp_add_test_suite(tool_tests
  connectors/connector_test.cpp
  faults/fault_test.cpp
  faults/host_test.cpp
  faults/property_test.cpp
  faults/signal_test.cpp
  flight-recorder/flight_recorder_test.cpp
  gpu/device_times_test.cpp
  kernel-filter/kernel_filter_test.cpp
  kernel-filter/pattern_test.cpp
  kernel-logger/kernel_logger_test.cpp
  kernel-timer/kernel_timer_test.cpp
  memory-events/memory_events_test.cpp
  memory-usage/memory_usage_test.cpp
  outside/outside_test.cpp
  resource-monitor/resource_monitor_test.cpp
  runtime/chain_test.cpp
  runtime/clock_test.cpp
  runtime/fence_test.cpp
  runtime/layers_test.cpp
  runtime/path_limit_test.cpp
  runtime/repair_test.cpp
  runtime/settings_test.cpp
  runtime/time_sample_test.cpp
  sampler/sampler_test.cpp
  single/single_test.cpp
  space-time-stack/profile_test.cpp
  space-time-stack/report_test.cpp
  space-time-stack/snapshot_test.cpp
  timelines/timeline_test.cpp
  timelines/trace_processor_test.cpp
  tuning/tuning_test.cpp)
target_link_libraries(tool_tests PRIVATE
  test_clock kp_analysis kp_device kp_recording kp_kernel_shared kp_pattern space_time_stack_query
  tools_api rapidcheck)
target_include_directories(tool_tests SYSTEM PRIVATE "${KP_PROTOZERO_INCLUDE_DIR}")
string(REPLACE "," "+" sanitizers "${KP_SANITIZER}")
target_compile_definitions(tool_tests PRIVATE KP_JSONSCHEMA="${KP_JSONSCHEMA}" KP_TOOLS="${tools}"
  KP_CMAKE="${CMAKE_COMMAND}" KP_IS_SANITIZED=$<BOOL:${sanitizers}>)
# The files share most of their templates.
set_target_properties(tool_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)
gtest_discover_tests(tool_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)

if(KokkosTools_ENABLE_MPI)
  add_subdirectory(mpi)
  target_sources(tool_tests PRIVATE mpi/mpi_test.cpp)
  set(KP_TEST_MPIS "openmpi:ompi;mpich:mpich" CACHE STRING "Each MPI's names in Debian and for pkg-config")
endif()
if(KP_TEST_MPIS)
  add_subdirectory(mpi-profiler)
endif()

kp_add_kokkos_program(query_tests space-time-stack/query_test.cpp)
target_link_libraries(query_tests PRIVATE space_time_stack_query GTest::gtest)
add_test(NAME Query.InARealProgram COMMAND query_tests)
set_tests_properties(Query.InARealProgram PROPERTIES
  ENVIRONMENT KOKKOS_PROFILE_LIBRARY=$<TARGET_FILE:kp_space_time_stack>)

add_library(linked_program OBJECT single/linked_program.cpp)
target_link_libraries(linked_program PUBLIC Kokkos::kokkos space_time_stack_query PRIVATE kokkostools_static)
add_executable(linked_shared $<TARGET_OBJECTS:linked_program>)
target_link_libraries(linked_shared PRIVATE kokkostools Kokkos::kokkos)
add_executable(linked_static $<TARGET_OBJECTS:linked_program>)
target_link_libraries(linked_static PRIVATE kokkostools_static Kokkos::kokkos)

set(KP_OTHER_LIBRARIES "" CACHE PATH "Headers of {fmt} and nlohmann/json in other versions than ours")
add_executable(own_libraries single/own_libraries.cpp)
target_include_directories(own_libraries SYSTEM BEFORE PRIVATE ${KP_OTHER_LIBRARIES})
target_link_libraries(own_libraries PRIVATE kokkostools_static tools_api kp::fmt kp::json)

if(NOT KP_SANITIZER)
  add_executable(static_host faults/static_host.cpp)
  target_include_directories(static_host PRIVATE "${PROJECT_SOURCE_DIR}/common")
  target_link_libraries(static_host PRIVATE -static ${CMAKE_DL_LIBS})

  add_executable(hot_path_test runtime/hot_path_test.cpp)
  target_link_libraries(hot_path_test PRIVATE test_support)
  add_test(NAME HotPath.AllocatesNothingAndFencesNothing COMMAND hot_path_test)

  function(kp_add_package_test name script)
    add_test(NAME Package.${name} COMMAND "${CMAKE_COMMAND}"
      "-DBUILD_DIR=${PROJECT_BINARY_DIR}" "-DKokkos_DIR=${Kokkos_DIR}" "-DCOMPILER=${CMAKE_CXX_COMPILER}"
      -P "${CMAKE_CURRENT_SOURCE_DIR}/package/${script}.cmake")
  endfunction()
  kp_add_package_test(AMovedInstallServesAnotherProject check)
  kp_add_package_test(AnotherConfigurationInstallsUnderThePrefixAndChains other_configuration)
  kp_add_package_test(AsASubprojectItChangesNothingOfTheParent subproject)
  add_test(NAME Examples.TheTourShowsTheFindingTheCureAndTheNan COMMAND "${CMAKE_COMMAND}"
    "-DBUILD_DIR=${PROJECT_BINARY_DIR}" -P "${CMAKE_CURRENT_SOURCE_DIR}/package/tour.cmake")
  find_package(Python3 REQUIRED COMPONENTS Interpreter)
  add_test(NAME Package.TheSpackRecipeSetsEveryOption COMMAND Python3::Interpreter
    "${CMAKE_CURRENT_SOURCE_DIR}/package/spack_recipe.py" "${CMAKE_COMMAND}" "${CMAKE_CXX_COMPILER}")
endif()
