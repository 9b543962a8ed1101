kp_add_kokkos_program(own_callbacks own_callbacks.cpp)
target_compile_options(own_callbacks PRIVATE -g1)
kp_add_test_library(forwarding_tool forwarding_tool.cpp)

add_executable(callback_tests callback_test.cpp)
target_link_libraries(callback_tests PRIVATE test_support GTest::gmock_main)
target_compile_definitions(callback_tests PRIVATE KP_JSONSCHEMA="${KP_JSONSCHEMA}")
gtest_discover_tests(callback_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
