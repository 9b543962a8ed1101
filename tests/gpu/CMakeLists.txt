kp_add_tool(kp_pretend_device SOURCES pretend_device.cpp UNLISTED)

if("CUDA" IN_LIST Kokkos_DEVICES)
  find_library(KP_CUBLAS_LIBRARY cublas HINTS ${KP_CUDA_HINTS} PATH_SUFFIXES lib64 lib REQUIRED)
  set_source_files_properties(gpu_scenarios.cu PROPERTIES LANGUAGE CXX) # Kokkos redirects it to nvcc.
  kp_add_kokkos_program(gpu_scenarios gpu_scenarios.cu)
  target_include_directories(gpu_scenarios PRIVATE "${PROJECT_SOURCE_DIR}/common")
  target_link_libraries(gpu_scenarios PRIVATE "${KP_CUBLAS_LIBRARY}" ${CMAKE_DL_LIBS})
endif()
