kp_add_tool(kp_watch SOURCES watch.cpp LINK kp_position)
