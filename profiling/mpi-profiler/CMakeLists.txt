kp_add_tool(kp_mpi_profiler SOURCES mpi_profiler.cpp call_arguments.cpp fatal_errors.cpp
  loaded_object.cpp LINK kp_mpi)

kp_add_preloaded_library(kp_mpi_preload preload.cpp binding.cpp loaded_object.cpp)
