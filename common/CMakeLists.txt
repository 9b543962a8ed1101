add_subdirectory(runtime)

kp_add_shared_code(kp_profile profile/call_tree.cpp profile/code.cpp profile/code_json.cpp
  profile/code_profile.cpp profile/gpu_json.cpp profile/gpu_profile.cpp
  profile/profile.cpp profile/read_profile.cpp profile/series.cpp
  profile/series_json.cpp profile/write_profile.cpp)
target_link_libraries(kp_profile PRIVATE kp::json)

kp_add_shared_code(kp_source source/binary_file.cpp source/loaded_code.cpp source/owners.cpp
  source/places.cpp source/resolver.cpp)
target_link_libraries(kp_source PUBLIC kp_profile)
target_compile_definitions(kp_source PUBLIC KP_HAS_ELFUTILS=$<TARGET_EXISTS:kp::Elfutils>)
if(TARGET kp::Elfutils)
  target_sources(kp_source PRIVATE source/debug_info.cpp source/elfutils.cpp)
  target_link_libraries(kp_source PUBLIC kp::Elfutils)
else()
  kp_note_tool("function names and lines" "skipped: ${KP_WHY_NO_Elfutils}")
endif()

kp_add_shared_code(kp_recording recording/call_times.cpp recording/device_times.cpp
  recording/idle_log.cpp recording/path_times.cpp)
target_link_libraries(kp_recording PUBLIC kp_profile)

kp_add_shared_code(kp_device device/activity_queue.cpp device/api_callers.cpp
  device/migration_log.cpp device/pace.cpp
  device/window_schedule.cpp device/windows.cpp device/work_estimate.cpp device/work_ledger.cpp)
target_link_libraries(kp_device PUBLIC kp_profile)

kp_add_shared_code(kp_position position/read_position.cpp position/write_position.cpp)
target_link_libraries(kp_position PRIVATE kp::json)

kp_add_shared_code(kp_memory_log memory-log/usage_log.cpp)
kp_add_shared_code(kp_timeline timeline/timeline.cpp)

kp_add_shared_code(kp_mpi mpi/constants.cpp mpi/meeting.cpp mpi/world.cpp)
target_compile_definitions(kp_mpi PRIVATE KP_HAS_MPI=$<BOOL:${KokkosTools_ENABLE_MPI}>)

add_subdirectory(chain)
add_subdirectory(process-preload)
add_subdirectory(sampler)
add_subdirectory(kernel-filter)

kp_add_shared_code(kp_check check/read_result.cpp check/record.cpp check/settings.cpp
  check/write_result.cpp)
target_link_libraries(kp_check PUBLIC kp_pattern PRIVATE kp::json)
