# Only the examples and tests need Kokkos.
find_package(Kokkos REQUIRED)

# Debian's Kokkos 3.4 names an include folder that does not exist.
if(Kokkos_INCLUDE_DIRS AND NOT Kokkos_VERSION VERSION_GREATER_EQUAL 3.5)
  set_target_properties(Kokkos::kokkos PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${Kokkos_INCLUDE_DIRS}")
endif()

function(kp_add_kokkos_program program)
  add_executable(${program} ${ARGN})
  target_link_libraries(${program} PRIVATE Kokkos::kokkos)
  set_target_properties(${program} PROPERTIES CXX_VISIBILITY_PRESET default)
endfunction()
