# Built on Kokkos's own declarations, which thereby check ours.
add_library(small_tuner MODULE small_tuner.cpp)
target_include_directories(small_tuner SYSTEM PRIVATE
  $<TARGET_PROPERTY:Kokkos::kokkos,INTERFACE_INCLUDE_DIRECTORIES>)
if(KP_SANITIZER MATCHES undefined)
  target_compile_options(small_tuner PRIVATE -fno-sanitize=function) # Our types have other names.
endif()
kp_add_kokkos_program(tuned_teams tuned_teams.cpp)
