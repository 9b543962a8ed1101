kp_add_kokkos_program(wrong_answers wrong_answers.cpp)
target_compile_options(wrong_answers PRIVATE -g1)

kp_add_kokkos_program(stray_accesses stray_accesses.cpp)
target_compile_options(stray_accesses PRIVATE -g1)

kp_add_kokkos_program(planted_stale planted_stale.cpp)
target_compile_options(planted_stale PRIVATE -g1)

# The search stands back for sanitizers, and follows whatever code a compiler makes.
function(kp_add_planted_races program)
  kp_add_kokkos_program(${program} planted_races.cpp)
  target_compile_options(${program} PRIVATE -g1 -fopenmp ${ARGN})
  target_link_libraries(${program} PRIVATE Threads::Threads)
endfunction()
if(TARGET kp::Zydis AND NOT KP_SANITIZER AND NOT "CUDA" IN_LIST Kokkos_DEVICES)
  kp_add_planted_races(planted_races -O2)
  kp_add_planted_races(planted_races_unoptimised -O0)
  target_link_options(planted_races PRIVATE -fopenmp)
  target_link_options(planted_races_unoptimised PRIVATE -fopenmp)
  find_library(KP_LLVM_OPENMP libomp.so.5)
  if(KP_LLVM_OPENMP AND NOT "OPENMP" IN_LIST Kokkos_DEVICES)
    kp_add_planted_races(planted_races_llvm -O3 -DKP_CALLS_LLVM)
    target_link_libraries(planted_races_llvm PRIVATE "${KP_LLVM_OPENMP}")
  endif()
  if(KokkosTools_ENABLE_MPI)
    kp_add_planted_races(planted_races_mpi -O1 -DKP_WITH_MPI -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX)
    target_link_libraries(planted_races_mpi PRIVATE MPI::MPI_CXX -fopenmp)
  endif()
endif()

add_library(own_allocator MODULE own_allocator.cpp)
target_compile_options(own_allocator PRIVATE -fno-sanitize=all)

add_library(mock_driver MODULE mock_driver.cpp)
target_compile_options(mock_driver PRIVATE -fno-sanitize=all) # It stands for a C library.
target_link_options(mock_driver PRIVATE LINKER:-soname,libcuda.so.1)

kp_add_test_suite(check_tests check_test.cpp device_test.cpp intent_test.cpp race_test.cpp record_test.cpp
  scan_test.cpp stale_test.cpp stray_test.cpp)
target_link_libraries(check_tests PRIVATE kp_check kp_view_scan)
string(COMPARE NOTEQUAL "${KP_SANITIZER}" "" is_sanitized)
target_compile_definitions(check_tests PRIVATE KP_IS_SANITIZED=${is_sanitized})
set_target_properties(check_tests PROPERTIES UNITY_BUILD ON)
gtest_discover_tests(check_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)

find_program(KP_PTXAS ptxas HINTS ${KP_CUDA_HINTS} PATH_SUFFIXES bin)
if(KP_PTXAS AND NOT CMAKE_CROSSCOMPILING)
  add_executable(print_ptx print_ptx.cpp)
  target_link_libraries(print_ptx PRIVATE kp_view_scan)
  add_test(NAME Ptx.Assembles COMMAND sh -c
    [["$0" checker.ptx && "$1" --gpu-name sm_80 --warning-as-error checker.ptx -o checker.cubin]]
    $<TARGET_FILE:print_ptx> "${KP_PTXAS}")
elseif(KP_REQUIRE_CUDA)
  message(FATAL_ERROR "our PTX cannot be assembled: set KP_PTXAS")
endif()

if(KokkosTools_ENABLE_MPI)
  target_sources(check_tests PRIVATE message_test.cpp)
  add_executable(unfenced_messages unfenced_messages.cpp)
  target_link_libraries(unfenced_messages PRIVATE test_support)
  foreach(program wrong_answers unfenced_messages)
    target_compile_definitions(${program} PRIVATE KP_WITH_MPI OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
    target_link_libraries(${program} PRIVATE MPI::MPI_CXX)
  endforeach()
endif()
