# Without UNLISTED, the tool is also installed and joins the single library.
kp_add_tool(kp_launch_counter SOURCES launch_counter.cpp UNLISTED)
