# The page's files become string constants, so that `kp` is one file.
foreach(name report.html report.css widgets.js data.js flame_graph.js report.js)
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/page/${name}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${source}")
  file(READ "${source}" text)
  string(REGEX MATCH "[a-z]+$" language ${name})
  string(APPEND page_${language} "${text}")
endforeach()
configure_file(page/page_files.cpp.in page_files.cpp @ONLY)

add_library(kp_analysis STATIC
  catalogue.cpp comparison.cpp findings.cpp flight_record.cpp inputs.cpp overview.cpp
  views/data_views.cpp views/diff_view.cpp views/flight_view.cpp views/names.cpp views/terminal.cpp
  views/text_view.cpp views/units.cpp "${CMAKE_CURRENT_BINARY_DIR}/page_files.cpp")
target_include_directories(kp_analysis PUBLIC .)
target_link_libraries(kp_analysis PUBLIC kp_profile)

kp_add_program(kp main.cpp child_process.cpp console.cpp diff_command.cpp list_command.cpp
  report_command.cpp run_command.cpp tool_choice.cpp)
file(RELATIVE_PATH libraries_from_programs "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
target_compile_definitions(kp_analysis PRIVATE KP_LIBRARIES_FROM_PROGRAMS="${libraries_from_programs}")
target_compile_definitions(kp PRIVATE KP_VERSION="${PROJECT_VERSION}")
target_link_libraries(kp PRIVATE kp_analysis kp::cli)
