kp_add_tool(kp_kokkos_sampler SOURCES sampler.cpp fenced_launches.cpp LINK kp_profile
  ALIASES kp_sampler.so libkp_sampler.so
  FOLDER common/kokkos-sampler)
