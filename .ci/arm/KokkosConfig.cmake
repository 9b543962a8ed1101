# Debian's own files name the folders that the package would be installed in.
set(Kokkos_VERSION 3.4.01)
add_library(Kokkos::kokkos INTERFACE IMPORTED)
target_include_directories(Kokkos::kokkos INTERFACE "$ENV{ARM_ROOT}/usr/include/trilinos")
target_link_libraries(Kokkos::kokkos INTERFACE "$ENV{ARM_ROOT}/usr/lib/aarch64-linux-gnu/libtrilinos_kokkoscore.so")
