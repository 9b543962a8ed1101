kp_add_tool(kp_chrome_tracing SOURCES chrome_tracing.cpp LINK kp_timeline)
