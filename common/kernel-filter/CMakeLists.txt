kp_add_tool(kp_kernel_filter SOURCES kernel_filter.cpp LINK kp_pattern)
