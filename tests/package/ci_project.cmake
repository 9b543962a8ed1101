# Part of check.cmake: the tests of examples/ci-project, under the copy that is installed in `root`.
file(COPY "${source}/examples/ci-project" DESTINATION "${work}")
file(APPEND "${work}/ci-project/CMakeLists.txt" [[
kokkostools_add_test(NAME "odd/name" COMMAND sh -c [=[test "$2|$3" = "a;b|" && "$1" 1]=] sh $<TARGET_FILE:heat> "a;b" ""
  BASELINE "new baseline" FAIL_ON kernels REPEAT 2 OPTIONS --tag "commit=a b")
]])
set(ENV{COLUMNS} 200)
set(ctest "${cmake_folder}/ctest" --output-on-failure)

function(configure_with fault)
  run("${CMAKE_COMMAND}" -S ci-project -B ci "-DKokkosTools_ROOT=${root}" "-DKokkos_DIR=${Kokkos_DIR}"
    "-DCMAKE_CXX_COMPILER=${COMPILER}" "-DFAULT=${fault}")
endfunction()

function(test_expecting status)
  set(work "${work}/ci")
  run_expecting(${status} ${ctest} ${ARGN})
  set(output "${output}" PARENT_SCOPE)
endfunction()

function(expect_cause fault test cause)
  configure_with(${fault})
  test_expecting(8 -R ${test})
  expect_output("${cause}")
endfunction()

configure_with("")
run("${CMAKE_COMMAND}" --build ci)
test_expecting(8 -R odd)
expect_output("There is no baseline in [^\n]*new baseline")
set(ENV{KP_UPDATE_BASELINE} 1)
test_expecting(0 -R odd)
unset(ENV{KP_UPDATE_BASELINE})

test_expecting(0 -T Test)
file(GLOB dashboard "${work}/ci/Testing/*/Test.xml")
file(READ "${dashboard}" output)
expect_output("numeric/double\" name=\"memory \\(bytes\\)\">[\t\n]*<Value>800[0-9][0-9][0-9][0-9][0-9]<")
expect_output("name=\"allocations@step\">[\t\n]*<Value>0<")
expect_output("name=\"faults\">[\t\n]*<Value>0<")
expect_output("name=\"commit\">[\t\n]*<Value>a b<")
set(sound "${output}")

expect_cause(nan answers "Kernel \"cool\" put the first NaN in View[^\n]*\n[^\n]*heat.cpp:[0-9]+")
expect_cause(peak memory "memory: 114 MiB in [A-Za-z]+, which is 34.[0-9] MiB over.*38.1 MiB +history [^\n]*heat.cpp:")
expect_cause(copy copies "Where the copies grew.*step / [^\n]*heat.cpp:")
if(sound MATCHES "<Name>fences<")
  expect_cause(fence fences "fences in \"step\": 10, which is 10 over.*step / [^\n]*fence[^\n]*heat.cpp:")
endif()

file(APPEND "${work}/ci-project/CMakeLists.txt" "kokkostools_add_test(NAME typo COMMAND heat LIMIT time=1s)\n")
run_expecting(1 "${CMAKE_COMMAND}" ci)
expect_output("it needs CHECK, LIMITS or BASELINE")
