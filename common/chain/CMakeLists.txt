# Heads with no tool of their own.
kp_add_tool(kp_chain)
kp_add_tool(kp_tuning_chain)
target_sources(kp_tuning_chain PRIVATE ../runtime/head/tuning_exports.cpp)
