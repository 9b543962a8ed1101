kp_add_kokkos_program(known_answers known_answers.cpp)
target_link_libraries(known_answers PRIVATE MPI::MPI_CXX)

# Debian's Trilinos has a Kokkos of its own, and CMake files that want every one of its packages.
find_path(KP_TRILINOS_INCLUDE_DIR BelosTpetraAdapter.hpp PATH_SUFFIXES trilinos)
find_library(KP_TPETRA_LIBRARY trilinos_tpetra)
if(KP_TRILINOS_INCLUDE_DIR AND KP_TPETRA_LIBRARY AND NOT KP_SANITIZER)
  add_executable(tpetra_solve tpetra_solve.cpp)
  target_include_directories(tpetra_solve SYSTEM PRIVATE "${KP_TRILINOS_INCLUDE_DIR}")
  set(parts belostpetra belos tpetra tpetraclassic kokkoskernels kokkoscontainers kokkoscore teuchoscomm
    teuchoscore teuchosnumerics teuchosparameterlist teuchoskokkoscomm teuchoskokkoscompat)
  list(TRANSFORM parts PREPEND trilinos_)
  target_link_libraries(tpetra_solve PRIVATE ${parts} MPI::MPI_CXX)
endif()
