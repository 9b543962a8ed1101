add_library(space_time_stack_query INTERFACE)
add_library(KokkosTools::space_time_stack_query ALIAS space_time_stack_query)
target_include_directories(space_time_stack_query INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(space_time_stack_query INTERFACE cxx_std_17)
target_link_libraries(space_time_stack_query INTERFACE ${CMAKE_DL_LIBS})
install(TARGETS space_time_stack_query EXPORT KokkosToolsTargets)
install(DIRECTORY include/ TYPE INCLUDE)

kp_add_tool(kp_space_time_stack
  SOURCES space_time_stack.cpp ../recorder/call_traffic.cpp columns.cpp ../recorder/end_of_rank.cpp ../recorder/end_record.cpp exported_json.cpp
    ../recorder/host_gaps.cpp ../recorder/memory_timeline.cpp
    ../recorder/metrics.cpp ../recorder/papi_metrics.cpp ../recorder/recorder.cpp report_model.cpp ../recorder/series_recorder.cpp snapshot_service.cpp text_report.cpp ../recorder/idle_log.cpp
  LINK kp_recording kp_mpi kp_source $<TARGET_NAME_IF_EXISTS:kp::PAPI> space_time_stack_query)
target_include_directories(kp_space_time_stack_objects PRIVATE ../recorder)
