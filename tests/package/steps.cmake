# For the scripts in this folder. Each works in an empty folder of its own, `work`.
get_filename_component(script "${CMAKE_SCRIPT_MODE_FILE}" NAME_WE)
set(work "${BUILD_DIR}/tests/package-${script}")
get_filename_component(source "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)
file(REMOVE_RECURSE "${work}")
file(MAKE_DIRECTORY "${work}")

function(run_expecting wanted_status)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY "${work}" RESULT_VARIABLE status
    OUTPUT_VARIABLE output ERROR_VARIABLE output)
  if(NOT status EQUAL wanted_status)
    message(FATAL_ERROR "${ARGN} ended with ${status}:\n${output}")
  endif()
  set(output "${output}" PARENT_SCOPE)
endfunction()

# Runs a command in `work`, and sets `output`.
function(run)
  run_expecting(0 ${ARGV})
  set(output "${output}" PARENT_SCOPE)
endfunction()

function(expect_output pattern)
  if(NOT output MATCHES "${pattern}")
    message(FATAL_ERROR "no ${pattern} in:\n${output}")
  endif()
endfunction()
