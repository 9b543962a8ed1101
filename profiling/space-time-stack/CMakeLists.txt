add_library(space_time_stack_query INTERFACE)
add_library(KokkosTools::space_time_stack_query ALIAS space_time_stack_query)
target_include_directories(space_time_stack_query INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(space_time_stack_query INTERFACE cxx_std_17)
target_link_libraries(space_time_stack_query INTERFACE ${CMAKE_DL_LIBS})
install(TARGETS space_time_stack_query EXPORT KokkosToolsTargets)
install(DIRECTORY include/ TYPE INCLUDE)

kp_add_tool(kp_space_time_stack COMPANION kp_recorder LINK kp_recorded_times space_time_stack_query
  SOURCES space_time_stack.cpp columns.cpp exported_json.cpp report_model.cpp snapshot_service.cpp
    text_report.cpp)
