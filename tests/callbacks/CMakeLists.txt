kp_add_kokkos_program(own_callbacks own_callbacks.cpp)
target_compile_options(own_callbacks PRIVATE -g1)
# It calls our entries by the names of Kokkos's C structs, which we know only by their layout.
target_compile_options(own_callbacks PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)
kp_add_test_library(forwarding_tool forwarding_tool.cpp)

kp_add_test_suite(callback_tests callback_test.cpp)
target_compile_definitions(callback_tests PRIVATE KP_JSONSCHEMA="${KP_JSONSCHEMA}")
gtest_discover_tests(callback_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
