if(NOT CMAKE_CXX_COMPILER_ID MATCHES Clang OR KP_SANITIZER STREQUAL thread)
  return()
endif()

# The readers' coverage guides the fuzzer. The libraries that hold them also go into programs that
# have no fuzzer, and only a sanitizer's runtime then takes those calls.
if(KP_SANITIZER)
  foreach(library kp_analysis kp_check kp_json kp_kernel_shared kp_profile kp_runtime)
    target_compile_options(${library} PRIVATE -fsanitize=fuzzer-no-link)
    set_target_properties(${library} PROPERTIES DISABLE_PRECOMPILE_HEADERS ON) # It lacks that flag.
  endforeach()
endif()

# From nothing, a short run reaches only a few bytes. So the tools first write real files as seeds.
add_executable(write_seeds write_seeds.cpp)
target_link_libraries(write_seeds PRIVATE test_support)
set(seeds "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/seeds")
add_test(NAME Fuzz.seeds COMMAND write_seeds "${seeds}")
set_tests_properties(Fuzz.seeds PROPERTIES FIXTURES_SETUP seeds)

add_library(fuzzed_readers STATIC readers.cpp)
target_link_libraries(fuzzed_readers PUBLIC kp_analysis kp_kernel_shared -fsanitize=fuzzer)
target_compile_options(fuzzed_readers PUBLIC -fsanitize=fuzzer)

foreach(reader check dat end flight position profile settings)
  add_executable(fuzz_${reader} entry.cpp)
  target_compile_definitions(fuzz_${reader} PRIVATE KP_FUZZ=fuzz_${reader})
  target_link_libraries(fuzz_${reader} PRIVATE fuzzed_readers)
  add_test(NAME Fuzz.${reader} COMMAND fuzz_${reader} -seed=1 -runs=500 "${seeds}/${reader}")
  set_tests_properties(Fuzz.${reader} PROPERTIES FIXTURES_REQUIRED seeds)
endforeach()
