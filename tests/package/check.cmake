# Packs the build, unpacks it somewhere new, and builds and profiles another project with it.
include("${CMAKE_CURRENT_LIST_DIR}/steps.cmake")

function(expect_report)
  run("${CMAKE_COMMAND}" -E env "KOKKOS_TOOLS_OUTPUT_DIR=${work}" ${ARGN})
  expect_output("queried.*1 linked \\[for\\]")
endfunction()

get_filename_component(cmake_folder "${CMAKE_COMMAND}" DIRECTORY)
run("${cmake_folder}/cpack" --config "${BUILD_DIR}/CPackConfig.cmake" -B "${work}"
  -D CPACK_PACKAGE_FILE_NAME=packed)
file(ARCHIVE_EXTRACT INPUT "${work}/packed.tar.gz" DESTINATION "${work}")
set(root "${work}/moved here")
file(RENAME "${work}/packed" "${root}")

run("${CMAKE_COMMAND}" -S "${CMAKE_CURRENT_LIST_DIR}" -B "${work}/build" "-DKokkosTools_ROOT=${root}"
  "-DKokkos_DIR=${Kokkos_DIR}" "-DCMAKE_CXX_COMPILER=${COMPILER}")
run("${CMAKE_COMMAND}" --build "${work}/build")
expect_report("${work}/build/with_shared" "space-time-stack" 0)
expect_report("${work}/build/with_static" "space-time-stack" 0)
expect_report("KOKKOS_PROFILE_LIBRARY=${root}/lib/kp_space_time_stack.so" KOKKOS_TOOLS_STACK_THRESHOLD=0
  "${work}/build/with_static" ",")

run("${root}/bin/kp" run -- "${BUILD_DIR}/tests/kokkos_scenarios" tour)
expect_output("Top kernels")
run("${root}/bin/kp" check -- "${BUILD_DIR}/tests/wrong_answers" nan cured)
expect_output("found no fault")
foreach(file man/man1/kp.1 bash-completion/completions/kp)
  file(READ "${root}/share/${file}" output)
  expect_output("hotspots")
endforeach()

include("${CMAKE_CURRENT_LIST_DIR}/ci_project.cmake")

# The two outside tools of the examples, in a chain, behind the single library, and with no head.
run("${CMAKE_COMMAND}" -S "${source}/examples/outside-tools" -B outside "-DKokkosTools_ROOT=${root}"
  "-DCMAKE_CXX_COMPILER=${COMPILER}" "-DCMAKE_C_FLAGS=-std=c99 -Wall -Wextra -Wpedantic -Werror")
run("${CMAKE_COMMAND}" --build outside)
set(outside "${work}/outside/libheap_sampler.so;${work}/outside/libregion_peaks.so")
set(ENV{KOKKOS_TOOLS_SELECT} space-time-stack)
set(ENV{KOKKOS_TOOLS_PROFILE} 1)
foreach(head kp_space_time_stack.so libkokkostools.so)
  set(ENV{KOKKOS_PROFILE_LIBRARY} "${root}/lib/${head};${outside}")
  set(ENV{KOKKOS_TOOLS_OUTPUT_DIR} "${work}/${head}")
  run("${BUILD_DIR}/tests/kokkos_scenarios" held-view)
  expect_output("heap peaked at 8[0-9]+ in \"holding\"\nthe heap was sampled [1-9]")
  file(GLOB profile "${work}/${head}/*.kp.json")
  file(READ "${profile}" output)
  expect_output("\"name\":\"heap\",\"unit\":\"bytes\"")
endforeach()
set(ENV{KOKKOS_PROFILE_LIBRARY} "${work}/outside/libregion_peaks.so")
run("${BUILD_DIR}/tests/kokkos_scenarios" held-view)
if(output MATCHES "peaked|sampled")
  message(FATAL_ERROR "with no head, the tool should hear nothing:\n${output}")
endif()
file(REMOVE_RECURSE "${work}")
