kp_add_tool(kp_memory_events SOURCES memory_events.cpp LINK kp_memory_log)
