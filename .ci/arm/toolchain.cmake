# For `run` in this folder, which unpacks the libraries into ARM_ROOT.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_CXX_FLAGS_INIT -Wno-psabi)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64-static)
set(CMAKE_PREFIX_PATH "$ENV{ARM_ROOT}/usr")
set(CMAKE_EXE_LINKER_FLAGS_INIT
  "-Wl,-rpath-link,$ENV{ARM_ROOT}/usr/lib/aarch64-linux-gnu:$ENV{ARM_ROOT}/lib/aarch64-linux-gnu")

set(Kokkos_DIR "${CMAKE_CURRENT_LIST_DIR}" CACHE PATH "")
set(KP_TEST_MPIS mpich:mpich CACHE STRING "")
set(KP_FORTRAN_mpich "${CMAKE_CURRENT_LIST_DIR}/mpif90" CACHE FILEPATH "")
