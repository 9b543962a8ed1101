kp_add_tool(kp_resource_monitor
  SOURCES resource_monitor.cpp gpu_sensors.cpp host_sensors.cpp LINK kp_profile)
