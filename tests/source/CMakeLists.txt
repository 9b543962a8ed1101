# As users build: optimised, with line tables alone.
add_library(planted_library SHARED planted_library.cpp)
# Kokkos itself, which may be a static library, is in the program alone.
foreach(property COMPILE_DEFINITIONS COMPILE_FEATURES COMPILE_OPTIONS)
  set_property(TARGET planted_library APPEND PROPERTY ${property}
    $<TARGET_PROPERTY:Kokkos::kokkos,INTERFACE_${property}>)
endforeach()
target_include_directories(planted_library SYSTEM PRIVATE
  $<TARGET_PROPERTY:Kokkos::kokkos,INTERFACE_INCLUDE_DIRECTORIES>)
kp_add_kokkos_program(planted_lines planted_lines.cpp)
target_link_libraries(planted_lines PRIVATE planted_library)
set_target_properties(planted_lines PROPERTIES ENABLE_EXPORTS ON)
kp_add_kokkos_program(planted_spots planted_spots.cpp)
target_link_libraries(planted_spots PRIVATE ${CMAKE_DL_LIBS})
kp_add_kokkos_program(planted_fibers planted_fibers.cpp)
foreach(target planted_fibers planted_library planted_lines planted_spots)
  target_compile_options(${target} PRIVATE -O2 -g1)
endforeach()
kp_add_kokkos_program(planted_split planted_split.cpp)
target_compile_options(planted_split PRIVATE -O2 -g -gsplit-dwarf)

add_executable(source_tests helpers_test.cpp hotspots_test.cpp lines_test.cpp thread_findings_test.cpp)
target_link_libraries(source_tests PRIVATE test_support test_clock kp_source GTest::gmock_main)
string(COMPARE NOTEQUAL "${KP_SANITIZER}" "" is_sanitized)
target_compile_definitions(source_tests PRIVATE KP_IS_SANITIZED=${is_sanitized} KP_JSONSCHEMA="${KP_JSONSCHEMA}")
target_compile_definitions(planted_spots PRIVATE KP_IS_SANITIZED=${is_sanitized})
set_target_properties(source_tests PROPERTIES UNITY_BUILD ON)
gtest_discover_tests(source_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
