add_subdirectory(memory-usage)
add_subdirectory(space-time-stack)
