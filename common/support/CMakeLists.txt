kp_add_shared_code(kp_source source/binary_file.cpp source/known_stack.cpp source/loaded_code.cpp source/loop_bodies.cpp
  source/owners.cpp source/places.cpp source/resolver.cpp source/trails.cpp)
target_link_libraries(kp_source PUBLIC kp_profile)
target_compile_definitions(kp_source PUBLIC KP_HAS_ELFUTILS=$<TARGET_EXISTS:kp::Elfutils>)
if(TARGET kp::Elfutils)
  target_sources(kp_source PRIVATE source/debug_info.cpp source/elfutils.cpp)
  target_link_libraries(kp_source PUBLIC kp::Elfutils)
else()
  kp_note_tool("function names and lines" "skipped: ${KP_WHY_NO_Elfutils}")
endif()

kp_add_shared_code(kp_recording recording/call_times.cpp recording/coverage.cpp
  recording/device_times.cpp recording/measures.cpp recording/path_times.cpp)
target_link_libraries(kp_recording PUBLIC kp_profile)
kp_add_shared_code(kp_recorded_times recording/recorded_times.cpp)
target_link_libraries(kp_recorded_times PUBLIC kp_recording kp_mpi)

kp_add_shared_code(kp_memory_log memory-log/usage_log.cpp)
kp_add_shared_code(kp_timeline timeline/timeline.cpp)
kp_add_shared_code(kp_pattern pattern/pattern.cpp)
target_link_libraries(kp_pattern PRIVATE kp::regex)

kp_add_shared_code(kp_mpi mpi/constants.cpp mpi/meeting.cpp mpi/world.cpp)
target_compile_definitions(kp_mpi PRIVATE KP_HAS_MPI=$<BOOL:${KokkosTools_ENABLE_MPI}>)

add_subdirectory(process-preload)
