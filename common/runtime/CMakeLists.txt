# Libraries join natively only if they agree on all of this; see build_id().
file(GLOB_RECURSE runtime_files CONFIGURE_DEPENDS *.h *.hpp *.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${runtime_files})
set(identity "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} ${CMAKE_CXX_FLAGS} ${fmt_DIR}")
foreach(file IN LISTS runtime_files)
  file(SHA256 "${file}" digest)
  string(APPEND identity ${digest})
endforeach()
string(SHA256 identity "${identity}")
file(CONFIGURE OUTPUT build_id.cpp CONTENT
  "namespace kp { extern const char* const kSourceDigest = \"${identity}\"; }\n")

add_library(kp_runtime STATIC
  base/file.cpp base/format.cpp base/json_string.cpp base/own_memory.cpp
  base/shelter.cpp base/tags.cpp base/text.cpp base/thread_clock.cpp
  kokkos/copy_route.cpp kokkos/names.cpp
  io/journal.cpp io/launcher.cpp io/log_file.cpp io/output.cpp io/process.cpp io/settings.cpp
  io/warnings.cpp
  state/call_sample.cpp state/cost_meter.cpp state/memory.cpp state/path.cpp state/threads.cpp
  tool/common_services.cpp tool/foreign_tool.cpp
  head/library.cpp "${CMAKE_CURRENT_BINARY_DIR}/build_id.cpp")
set_source_files_properties(base/format.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
set_source_files_properties(base/format.cpp base/json_string.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(kp_runtime PUBLIC "${PROJECT_SOURCE_DIR}/common")
target_link_libraries(kp_runtime PUBLIC kp::fmt Threads::Threads ${CMAKE_DL_LIBS} ${KP_SYSTEM_LIBRARIES}
  PRIVATE kp::json)

# What only a library that Kokkos opens needs; the programs do without.
add_library(kp_head OBJECT head/allocations.cpp head/c_table.cpp head/chain.cpp head/crash_report.cpp
  head/exports.cpp head/frames.cpp head/head.cpp head/loader.cpp head/path_finder.cpp head/requests.cpp
  head/session.cpp head/interruption.cpp head/last_thread.cpp head/signal_actions.cpp head/watcher.cpp
  head/callback_table.cpp head/ledger_repair.cpp head/live_records.cpp head/relays.cpp head/table_watch.cpp
  head/time_sampler.cpp)
target_link_libraries(kp_head PRIVATE kp_runtime)

# For outside tools and programs. The copy keeps the runtime's other headers off their path.
configure_file(tool/kp_tools.h include/kp_tools.h COPYONLY)
add_library(tools_api INTERFACE)
add_library(KokkosTools::tools_api ALIAS tools_api)
target_include_directories(tools_api INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(tools_api INTERFACE ${CMAKE_DL_LIBS})
install(TARGETS tools_api EXPORT KokkosToolsTargets)
install(FILES tool/kp_tools.h TYPE INCLUDE)
