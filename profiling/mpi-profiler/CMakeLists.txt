kp_add_tool(kp_mpi_profiler SOURCES mpi_profiler.cpp call_bytes.cpp call_buffers.cpp fatal_errors.cpp
  loaded_object.cpp mpi_library.cpp open_requests.cpp LINK kp_mpi)

# It goes into every process of a job, so it takes neither the C++ library nor a sanitizer's.
add_library(kp_mpi_preload SHARED preload.cpp binding.cpp loaded_object.cpp local_scope.cpp)
target_include_directories(kp_mpi_preload PRIVATE "${PROJECT_SOURCE_DIR}/common")
target_compile_options(kp_mpi_preload PRIVATE -fno-exceptions -fno-sanitize=all)
target_link_options(kp_mpi_preload PRIVATE -fno-sanitize=all LINKER:--as-needed LINKER:--gc-sections)
target_link_libraries(kp_mpi_preload PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(kp_mpi_preload PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${KP_LIBRARY_DIR}")
kp_publish_library(kp_mpi_preload "" kp_mpi_preload.so)
