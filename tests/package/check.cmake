# Packs the build, unpacks it somewhere new, and builds and profiles another project with it.
set(work "${BUILD_DIR}/tests/package-check")
file(REMOVE_RECURSE "${work}")

function(run)
  execute_process(COMMAND ${ARGN} RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "${ARGN} failed:\n${output}")
  endif()
  set(output "${output}" PARENT_SCOPE)
endfunction()

function(expect_report)
  run("${CMAKE_COMMAND}" -E env "KOKKOS_TOOLS_OUTPUT_DIR=${work}" ${ARGN})
  if(NOT output MATCHES "queried.*1 linked \\[for\\]")
    message(FATAL_ERROR "${ARGN} gave no report:\n${output}")
  endif()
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
file(REMOVE_RECURSE "${work}")
