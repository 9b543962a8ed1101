# A head with no tool of its own.
kp_add_tool(kp_chain)
