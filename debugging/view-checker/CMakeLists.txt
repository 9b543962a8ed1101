kp_add_shared_code(kp_view_scan cuda_kernels.cpp cuda_memory.cpp host_scan.cpp locate.cpp
  patterns.cpp team.cpp view_header.cpp)
target_include_directories(kp_view_scan PUBLIC .)

kp_add_tool(kp_view_checker LINK kp_view_scan kp_check kp_source
  SOURCES comparison.cpp edge_watch.cpp fault_log.cpp inspector.cpp rims.cpp steps.cpp stray_check.cpp
          traps.cpp value_check.cpp view_checker.cpp views.cpp)

kp_add_preloaded_library(kp_guard_preload guard_preload.cpp math_preload.cpp)
# Calls are passed on by a jump, so that a sanitizer behind it sees the true caller.
target_compile_options(kp_guard_preload PRIVATE -O2)
# It passes on calls of libm, also for a plugin of a program that lacks it.
target_link_libraries(kp_guard_preload PRIVATE -Wl,--push-state,--no-as-needed,-lm,--pop-state)
