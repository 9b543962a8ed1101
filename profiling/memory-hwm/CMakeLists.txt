kp_add_tool(kp_hwm SOURCES hwm.cpp)
