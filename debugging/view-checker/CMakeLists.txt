kp_add_shared_code(kp_view_scan cuda_kernels.cpp cuda_memory.cpp host_scan.cpp locate.cpp
  patterns.cpp team.cpp view_header.cpp)
target_include_directories(kp_view_scan PUBLIC .)

if(TARGET kp::Zydis)
  kp_add_shared_code(kp_race_search races/pairing.cpp races/process_copy.cpp races/replay.cpp races/search.cpp
    races/sites.cpp races/translator.cpp races/trial.cpp)
  target_link_libraries(kp_race_search PUBLIC kp::Zydis kp_source)
  kp_add_preloaded_library(kp_race_preload races/race_preload.cpp)
elseif(KP_REQUIRE_EVERY_CONNECTOR)
  message(FATAL_ERROR "kp check --races cannot be built: ${KP_WHY_NO_Zydis}")
else()
  kp_add_shared_code(kp_race_search races/no_search.cpp)
  kp_note_tool("kp check --races" "skipped: ${KP_WHY_NO_Zydis}")
endif()
target_include_directories(kp_race_search PUBLIC . races)

kp_add_tool(kp_view_checker LINK kp_view_scan kp_race_search kp_check kp_source
  SOURCES comparison.cpp dual_views.cpp edge_watch.cpp fault_log.cpp inspector.cpp races/race_check.cpp rims.cpp
          stale_check.cpp steps.cpp stray_check.cpp traps.cpp value_check.cpp view_checker.cpp views.cpp)

kp_add_preloaded_library(kp_guard_preload guard_preload.cpp math_preload.cpp)
# Calls are passed on by a jump, so that a sanitizer behind it sees the true caller.
target_compile_options(kp_guard_preload PRIVATE -O2)
# It passes on calls of libm, also for a plugin of a program that lacks it.
target_link_libraries(kp_guard_preload PRIVATE -Wl,--push-state,--no-as-needed,-lm,--pop-state)
