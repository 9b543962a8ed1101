kp_add_tool(kp_source_lines SOURCES source_lines.cpp thread_sites.cpp LINK kp_source)
