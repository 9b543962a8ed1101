add_subdirectory(flight-recorder)
add_subdirectory(kernel-logger)
add_subdirectory(view-checker)
add_subdirectory(watch)
