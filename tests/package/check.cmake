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

expect_report("${work}/build/old_headers_shared" "space-time-stack" 0)
expect_report("${work}/build/old_headers_static" "space-time-stack" 0)
run("${CMAKE_COMMAND}" -E env "KOKKOS_PROFILE_LIBRARY=${root}/lib/kp_space_time_stack.so"
  "${work}/build/old_headers_queries")
expect_output("PASSED")
file(REMOVE_RECURSE "${work}")
