# kokkostools_add_test(NAME <name> COMMAND <program or target> [<argument>...]
#                      [CHECK]
#                      [LIMITS <limit>...]
#                      [BASELINE <folder> [FAIL_ON <count>...] [FAIL_ABOVE <percentage>]] [REPEAT <runs>]
#                      [OPTIONS <option>...] [WORKING_DIRECTORY <folder>])
#
# Adds a test that runs the command under `kp check`, or else under `kp run`. See docs/ci.md.
function(kokkostools_add_test)
  set(values NAME BASELINE FAIL_ABOVE REPEAT WORKING_DIRECTORY)
  cmake_parse_arguments(PARSE_ARGV 0 ARG "CHECK" "${values}" "COMMAND;LIMITS;FAIL_ON;OPTIONS")
  set(problem "")
  if(DEFINED ARG_UNPARSED_ARGUMENTS)
    set(problem "it does not know \"${ARG_UNPARSED_ARGUMENTS}\"")
  elseif(DEFINED ARG_KEYWORDS_MISSING_VALUES AND NOT ARG_KEYWORDS_MISSING_VALUES STREQUAL OPTIONS)
    set(problem "${ARG_KEYWORDS_MISSING_VALUES} has no value")
  elseif(NOT DEFINED ARG_NAME OR NOT DEFINED ARG_COMMAND)
    set(problem "it needs NAME and COMMAND")
  elseif(ARG_CHECK AND (DEFINED ARG_LIMITS OR DEFINED ARG_BASELINE OR DEFINED ARG_REPEAT))
    set(problem "CHECK records no profile, so LIMITS, BASELINE and REPEAT need a test of their own")
  elseif(NOT DEFINED ARG_BASELINE AND (DEFINED ARG_FAIL_ON OR DEFINED ARG_FAIL_ABOVE))
    set(problem "FAIL_ON and FAIL_ABOVE need a BASELINE")
  elseif(DEFINED ARG_REPEAT AND NOT ARG_REPEAT MATCHES "^[1-9][0-9]*$")
    set(problem "REPEAT is \"${ARG_REPEAT}\", but it takes a number of runs")
  endif()
  if(NOT problem STREQUAL "")
    message(FATAL_ERROR "kokkostools_add_test(${ARG_NAME}): ${problem}.")
  endif()

  set(judges_times OFF)
  if(DEFINED ARG_BASELINE AND (DEFINED ARG_FAIL_ABOVE OR NOT DEFINED ARG_FAIL_ON))
    set(judges_times ON)
  endif()
  if(judges_times AND NOT DEFINED ARG_REPEAT)
    set(ARG_REPEAT 3)
  endif()
  if(DEFINED ARG_BASELINE)
    get_filename_component(ARG_BASELINE "${ARG_BASELINE}" ABSOLUTE)
  endif()
  if(NOT DEFINED ARG_WORKING_DIRECTORY)
    set(ARG_WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  endif()
  string(REPLACE "/" "%2F" folder "${ARG_NAME}")

  # A list that is expanded loses its empty words, so the call is written out with each in brackets.
  set(words "[==[results=${CMAKE_CURRENT_BINARY_DIR}/kp-results/test-${folder}]==]")
  foreach(keyword CHECK REPEAT BASELINE FAIL_ABOVE FAIL_ON LIMITS OPTIONS)
    string(TOLOWER ${keyword} name)
    foreach(word IN LISTS ARG_${keyword})
      string(APPEND words " [==[${name}=${word}]==]")
    endforeach()
  endforeach()
  set(command "")
  foreach(word IN LISTS ARG_COMMAND)
    if(command STREQUAL "" AND TARGET "${word}")
      set(word "$<TARGET_FILE:${word}>")
    endif()
    string(APPEND command " [==[${word}]==]")
  endforeach()
  cmake_language(EVAL CODE "add_test(NAME [==[${ARG_NAME}]==] WORKING_DIRECTORY [==[${ARG_WORKING_DIRECTORY}]==]
    COMMAND bash [==[${CMAKE_CURRENT_FUNCTION_LIST_DIR}/run_test.sh]==] $<TARGET_FILE:KokkosTools::kp>
    ${words} -- ${command})")
  # Tests that ran beside it would be in its times.
  set_tests_properties("${ARG_NAME}" PROPERTIES RUN_SERIAL ${judges_times})
endfunction()
