add_subdirectory(kernel-logger)
