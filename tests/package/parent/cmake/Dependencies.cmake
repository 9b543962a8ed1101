# A name that Kokkos Tools has too.
include_guard(GLOBAL)
set(PARENT_HAS_DEPENDENCIES ON)
