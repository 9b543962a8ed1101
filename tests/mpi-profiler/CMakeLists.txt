# The same planted program for each MPI that is installed under Debian's names. The tools are built once.
find_package(PkgConfig REQUIRED)
add_library(planted_host OBJECT planted_host.cpp)
target_link_libraries(planted_host PUBLIC test_support)
add_executable(planted_late)
target_link_libraries(planted_late PRIVATE planted_host)
add_library(site_wrapper MODULE site_wrapper.cpp)

foreach(mpi_and_package IN LISTS KP_TEST_MPIS)
  string(REPLACE ":" ";" names ${mpi_and_package})
  list(POP_FRONT names mpi package)
  pkg_check_modules(${mpi} REQUIRED IMPORTED_TARGET ${package})
  find_program(KP_FORTRAN_${mpi} mpif90.${mpi} REQUIRED)
  set(fortran "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libfortran_caller_${package}.so")
  add_custom_command(OUTPUT "${fortran}" DEPENDS fortran_caller.f90 COMMAND "${KP_FORTRAN_${mpi}}"
    -Wall -Werror -shared -fPIC "${CMAKE_CURRENT_SOURCE_DIR}/fortran_caller.f90" -o "${fortran}")

  add_library(planted_${mpi}_objects OBJECT planted_messages.cpp "${fortran}")
  target_include_directories(planted_${mpi}_objects PRIVATE "${PROJECT_SOURCE_DIR}/common")
  target_compile_definitions(planted_${mpi}_objects PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_compile_options(planted_${mpi}_objects PRIVATE -O2 -g1) # Its loops are benchmarks too.
  target_link_libraries(planted_${mpi}_objects PUBLIC PkgConfig::${mpi} "${fortran}")
  add_executable(planted_${mpi})
  target_link_libraries(planted_${mpi} PRIVATE planted_host planted_${mpi}_objects)
  set_target_properties(planted_${mpi} PROPERTIES ENABLE_EXPORTS ON)
  add_library(planted_module_${package} MODULE)
  target_link_libraries(planted_module_${package} PRIVATE planted_${mpi}_objects)
endforeach()

add_executable(mpi_profiler_tests mpi_profiler_test.cpp)
target_link_libraries(mpi_profiler_tests PRIVATE test_support GTest::gmock_main)
# Ranks spin while they wait, and some tests compare that waiting with what was planted.
gtest_discover_tests(mpi_profiler_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES RUN_SERIAL ON)
