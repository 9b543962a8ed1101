kp_add_tool(kp_hotspots LINK kp_source SOURCES hotspots.cpp blocked_probe.cpp openmp_team.cpp
  perf_sampler.cpp timer_sampler.cpp)
