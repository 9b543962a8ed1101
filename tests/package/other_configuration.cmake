# Builds one tool with a relative library folder and with another layout of the standard containers.
include("${CMAKE_CURRENT_LIST_DIR}/steps.cmake")

foreach(folder lib lib/x86_64-linux-gnu)
  file(REMOVE "${work}/build/CMakeCache.txt")
  run("${CMAKE_COMMAND}" -S "${source}" -B build "-DCMAKE_CXX_COMPILER=${COMPILER}"
    "-DCMAKE_INSTALL_PREFIX=${work}/prefix" -DCMAKE_INSTALL_LIBDIR=${folder}
    -DCMAKE_BUILD_TYPE=Checked -DCMAKE_CXX_FLAGS_CHECKED=-D_GLIBCXX_DEBUG)
  run("${CMAKE_COMMAND}" --build build --target kp_memory_usage)
  run("${CMAKE_COMMAND}" --install build/profiling/memory-usage)
  set(library "${work}/prefix/${folder}/kp_memory_usage.so")
  if(NOT EXISTS "${library}" OR EXISTS "${work}/lib")
    message(FATAL_ERROR "the library did not go under the prefix:\n${output}")
  endif()
endforeach()

# It must join a chain of this build through its callbacks alone.
set(list "${BUILD_DIR}/lib/kp_space_time_stack.so;${library}")
set(ENV{KOKKOS_PROFILE_LIBRARY} "${list}")
run("${BUILD_DIR}/tests/kokkos_scenarios" fill-and-copy)
expect_output("MAX MEMORY ALLOCATED: 204800.0 kB")
file(GLOB transfers "${work}/*-Host.memspace_transfers")
file(READ "${transfers}" output)
expect_output("Host Host 100.0")
file(REMOVE_RECURSE "${work}")
