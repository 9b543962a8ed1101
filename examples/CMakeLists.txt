kp_add_kokkos_program(conjugate_gradient conjugate_gradient.cpp)
kp_add_kokkos_program(planted_faults planted_faults.cpp)
kp_add_kokkos_program(heat ci-project/heat.cpp)
target_compile_options(heat PRIVATE -g1)

kp_add_kokkos_program(timed_iterations timed_iterations.cpp)
target_link_libraries(timed_iterations PRIVATE KokkosTools::space_time_stack_query)

add_subdirectory(template-tool)
