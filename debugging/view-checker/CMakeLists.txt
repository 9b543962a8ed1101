kp_add_shared_code(kp_view_scan cuda_kernels.cpp cuda_memory.cpp host_scan.cpp locate.cpp
  patterns.cpp team.cpp view_header.cpp)
target_include_directories(kp_view_scan PUBLIC .)

kp_add_tool(kp_view_checker LINK kp_view_scan kp_check
  SOURCES comparison.cpp fault_log.cpp steps.cpp view_checker.cpp views.cpp)
