kp_add_tool(kp_memory_usage SOURCES memory_usage.cpp LINK kp_memory_log)
