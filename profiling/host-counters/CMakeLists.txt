kp_add_tool(kp_host_counters LINK kp_profile SOURCES host_counters.cpp hardware_counters.cpp page_probe.cpp)
