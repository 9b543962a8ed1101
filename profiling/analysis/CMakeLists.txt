# The page's files become string constants, so that `kp` is one file.
foreach(name report.html report.css widgets.js data.js selection.js tables.js plot.js search.js panel.js
    flame_graph.js rank_maps.js roofline.js report.js start.js)
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/views/page/${name}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${source}")
  file(READ "${source}" text)
  string(REGEX MATCH "[a-z]+$" language ${name})
  string(APPEND page_${language} "${text}")
endforeach()
configure_file(views/page/page_files.cpp.in page_files.cpp @ONLY)

add_library(kp_analysis STATIC
  inputs/all_runs.cpp inputs/check_results.cpp inputs/end_record.cpp
  inputs/flight_record.cpp inputs/launches.cpp
  inputs/program.cpp inputs/result_files.cpp inputs/runs.cpp
  model/account.cpp model/check_summary.cpp model/comparison.cpp model/details.cpp model/diff.cpp
  model/endings.cpp model/exact_counts.cpp model/gpu_kernels.cpp model/hot_spots.cpp model/hot_tables.cpp
  model/intervals.cpp model/judgement.cpp model/memory_tables.cpp model/memory_use.cpp
  model/mpi_tables.cpp model/mpi_time.cpp model/names.cpp model/notes.cpp model/pairing.cpp
  model/plots.cpp model/rank_maps.cpp model/rank_tables.cpp model/report.cpp model/scaling.cpp
  model/scaling_runs.cpp model/sources.cpp model/standstill.cpp model/table.cpp model/time_tables.cpp
  model/trends.cpp model/units.cpp
  findings/claims.cpp findings/drift.cpp findings/findings.cpp findings/gpu_use.cpp
  findings/growing_memory.cpp findings/host_time.cpp findings/hygiene.cpp findings/imbalance.cpp
  findings/launches.cpp findings/messages.cpp findings/repeated_work.cpp findings/slow_steps.cpp
  findings/threads.cpp
  views/check_view.cpp views/diff_json.cpp views/diff_view.cpp views/document.cpp views/flight_view.cpp
  views/gpu_view.cpp views/html_view.cpp views/json_view.cpp views/page_parts.cpp views/position_view.cpp
  views/row_views.cpp views/scale_views.cpp views/study_pages.cpp views/terminal.cpp views/text_view.cpp
  views/tidy_tables.cpp "${CMAKE_CURRENT_BINARY_DIR}/page_files.cpp")
target_include_directories(kp_analysis PUBLIC .)
target_link_libraries(kp_analysis PUBLIC kp_check kp_position kp_profile kp_recording kp_source)

# The three that include CLI11 come first, so that a unity build parses it once.
kp_add_program(kp commands/command_line.cpp commands/main.cpp commands/self_description.cpp
  commands/catalogue.cpp commands/check_command.cpp commands/child_process.cpp commands/console.cpp
  commands/diff_command.cpp commands/kokkos_release.cpp commands/last_words.cpp
  commands/list_command.cpp commands/other_nodes.cpp
  commands/own_run.cpp commands/page_file.cpp commands/report_command.cpp commands/run_command.cpp commands/run_journal.cpp
  commands/scale_command.cpp commands/signal_witness.cpp commands/tool_choice.cpp commands/watch_command.cpp)
file(RELATIVE_PATH libraries_from_programs "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
target_compile_definitions(kp PRIVATE KP_LIBRARIES_FROM_PROGRAMS="${libraries_from_programs}")
target_compile_definitions(kp PRIVATE KP_VERSION="${PROJECT_VERSION}")
target_link_libraries(kp PRIVATE kp_analysis kp::cli)

set(described "${CMAKE_CURRENT_BINARY_DIR}/described")
file(MAKE_DIRECTORY "${described}/man" "${described}/data")
add_custom_command(TARGET kp POST_BUILD VERBATIM COMMAND "${CMAKE_COMMAND}" "-DFOLDER=${described}"
  "-DEMULATOR=${CMAKE_CROSSCOMPILING_EMULATOR}" "-DKP=$<TARGET_FILE:kp>" -P "${PROJECT_SOURCE_DIR}/cmake/DescribeKp.cmake")
install(DIRECTORY "${described}/man/" TYPE MAN)
install(DIRECTORY "${described}/data/" TYPE DATA)
