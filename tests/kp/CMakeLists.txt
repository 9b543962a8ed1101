kp_add_kokkos_program(misbehaving misbehaving.cpp)
add_executable(recent_kokkos recent_kokkos.cpp)
add_executable(signal_counter signal_counter.cpp)
add_library(slow_tool MODULE slow_tool.cpp)
target_include_directories(slow_tool PRIVATE "${PROJECT_SOURCE_DIR}/tests")

kp_add_test_suite(analysis_tests diff_test.cpp estimates_test.cpp findings_test.cpp messages_test.cpp
  report_test.cpp run_test.cpp runs_test.cpp stakes_test.cpp views_test.cpp ../watch/watch_test.cpp
  series_test.cpp gate_test.cpp scale_test.cpp tables_test.cpp page_test.cpp self_description_test.cpp
  launchers_test.cpp launches_test.cpp measures_test.cpp one_figure_test.cpp real_programs_test.cpp
  unknowns_test.cpp verdict_test.cpp names_test.cpp sound_programs_test.cpp trust_test.cpp large_job_test.cpp
  machine_code_test.cpp browser.cpp dashboards_test.cpp limits_test.cpp tags_test.cpp)
target_link_libraries(analysis_tests PRIVATE test_clock kp_analysis tools_api)
string(COMPARE NOTEQUAL "${KP_SANITIZER}" "" is_sanitized)
target_compile_definitions(analysis_tests PRIVATE KP_IS_SANITIZED=${is_sanitized})
# The slow tool moves this program's test clock.
set_target_properties(analysis_tests PROPERTIES ENABLE_EXPORTS ON UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 8)
gtest_discover_tests(analysis_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
