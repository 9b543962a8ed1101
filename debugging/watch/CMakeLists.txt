kp_add_tool(kp_watch SOURCES watch.cpp progress.cpp LINK kp_position)
