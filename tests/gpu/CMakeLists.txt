kp_add_tool(kp_pretend_device SOURCES pretend_device.cpp LINK kp_device UNLISTED)

if(TARGET kp_cuda_activity)
  add_library(mock_cuda MODULE mock_cuda.cpp)
  target_include_directories(mock_cuda SYSTEM PRIVATE "${KP_CUDA_INCLUDE_DIR}" "${KP_CUPTI_INCLUDE_DIR}")
  target_compile_options(mock_cuda PRIVATE -fno-sanitize=all) # It stands for C libraries.
  target_link_libraries(mock_cuda PRIVATE Threads::Threads)
  set_target_properties(mock_cuda PROPERTIES PREFIX mock_ OUTPUT_NAME libcuda)
  target_link_options(mock_cuda PRIVATE LINKER:-soname,libcuda.so.1)
endif()

kp_add_test_suite(gpu_tests fence_timer_test.cpp gpu_test.cpp kernel_details_test.cpp other_node_test.cpp
  window_logic_test.cpp windows_test.cpp)
target_link_libraries(gpu_tests PRIVATE test_clock kp_device)
target_compile_definitions(gpu_tests PRIVATE KP_JSONSCHEMA="${KP_JSONSCHEMA}")
set_target_properties(gpu_tests PROPERTIES UNITY_BUILD ON)
gtest_discover_tests(gpu_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)

if("CUDA" IN_LIST Kokkos_DEVICES)
  find_library(KP_CUBLAS_LIBRARY cublas HINTS ${KP_CUDA_HINTS} PATH_SUFFIXES lib64 lib REQUIRED)
  set_source_files_properties(gpu_scenarios.cu PROPERTIES LANGUAGE CXX) # Kokkos redirects it to nvcc.
  kp_add_kokkos_program(gpu_scenarios gpu_scenarios.cu)
  target_include_directories(gpu_scenarios PRIVATE "${PROJECT_SOURCE_DIR}/common")
  target_link_libraries(gpu_scenarios PRIVATE "${KP_CUBLAS_LIBRARY}" ${CMAKE_DL_LIBS})
endif()
