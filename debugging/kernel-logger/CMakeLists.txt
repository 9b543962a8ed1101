kp_add_tool(kp_kernel_logger SOURCES kernel_logger.cpp)
