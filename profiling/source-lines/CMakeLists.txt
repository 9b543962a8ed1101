kp_add_tool(kp_source_lines SOURCES source_lines.cpp known_stack.cpp thread_sites.cpp LINK kp_source)
