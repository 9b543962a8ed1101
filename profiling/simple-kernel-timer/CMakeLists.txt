add_library(kp_kernel_shared STATIC dat_format.cpp json_format.cpp readers.cpp table_format.cpp
  timer_data.cpp)
add_library(KokkosTools::kp_kernel_shared ALIAS kp_kernel_shared)
target_include_directories(kp_kernel_shared PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_link_libraries(kp_kernel_shared PUBLIC $<BUILD_INTERFACE:kp_runtime>)
set_property(GLOBAL APPEND PROPERTY KP_SHARED_CODE kp_kernel_shared)
install(TARGETS kp_kernel_shared EXPORT KokkosToolsTargets) # Users' projects name this target.

kp_add_tool(kp_kernel_timer SOURCES kernel_timer.cpp LINK kp_kernel_shared kp_recording)

kp_add_program(kp_reader reader_main.cpp)
target_link_libraries(kp_reader PRIVATE kp_kernel_shared)
kp_add_program(kp_json_writer json_writer_main.cpp)
target_link_libraries(kp_json_writer PRIVATE kp_kernel_shared)
