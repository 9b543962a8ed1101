kp_add_shared_code(kp_pattern pattern.cpp pattern_program.cpp)
kp_add_tool(kp_kernel_filter SOURCES kernel_filter.cpp LINK kp_pattern)
