kp_add_kokkos_program(planted_endings planted_endings.cpp)
target_compile_options(planted_endings PRIVATE -O1 -g1)
set_target_properties(planted_endings PROPERTIES ENABLE_EXPORTS ON) # The tools use its operator new.
string(COMPARE NOTEQUAL "${KP_SANITIZER}" "" is_sanitized)
target_compile_definitions(planted_endings PRIVATE KP_IS_SANITIZED=${is_sanitized}
  KP_HAS_MPI=$<BOOL:${KokkosTools_ENABLE_MPI}> OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_link_libraries(planted_endings PRIVATE Threads::Threads $<$<BOOL:${KokkosTools_ENABLE_MPI}>:MPI::MPI_CXX>)

kp_add_test_suite(ending_tests endings_test.cpp)
target_link_libraries(ending_tests PRIVATE test_clock)
target_compile_definitions(ending_tests PRIVATE KP_IS_SANITIZED=${is_sanitized} KP_JSONSCHEMA="${KP_JSONSCHEMA}")
gtest_discover_tests(ending_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND NOT KP_SANITIZER AND NOT CMAKE_CROSSCOMPILING)
  foreach(linkage shared static)
    kp_add_kokkos_program(asan_${linkage} sanitized_program.cpp)
    target_link_options(asan_${linkage} PRIVATE -fsanitize=address)
  endforeach()
  target_link_options(asan_static PRIVATE -static-libasan)
endif()
