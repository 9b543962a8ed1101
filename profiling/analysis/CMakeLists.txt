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
  inputs/flight_record.cpp inputs/program.cpp inputs/result_files.cpp inputs/runs.cpp
  model/account.cpp model/comparison.cpp model/judgement.cpp model/memory_tables.cpp
  model/memory_use.cpp model/names.cpp model/notes.cpp model/pairing.cpp model/rank_tables.cpp
  model/report.cpp model/table.cpp model/time_tables.cpp model/units.cpp
  model/mpi_tables.cpp model/mpi_time.cpp model/rank_maps.cpp model/sources.cpp model/standstill.cpp
  model/hot_spots.cpp model/hot_tables.cpp findings/threads.cpp
  model/trends.cpp findings/drift.cpp findings/growing_memory.cpp findings/slow_steps.cpp
  findings/claims.cpp findings/findings.cpp findings/host_time.cpp findings/hygiene.cpp
  findings/imbalance.cpp findings/launches.cpp findings/messages.cpp findings/repeated_work.cpp
  findings/gpu_use.cpp model/gpu_kernels.cpp views/gpu_view.cpp
  views/diff_view.cpp views/flight_view.cpp views/html_view.cpp views/json_view.cpp
  views/position_view.cpp views/row_views.cpp views/terminal.cpp views/text_view.cpp
  inputs/check_results.cpp model/check_summary.cpp views/check_view.cpp
  inputs/all_runs.cpp model/diff.cpp model/exact_counts.cpp model/intervals.cpp model/scaling.cpp
  model/scaling_runs.cpp views/diff_json.cpp views/document.cpp views/scale_views.cpp views/tidy_tables.cpp
  model/details.cpp model/plots.cpp views/page_parts.cpp views/study_pages.cpp
  "${CMAKE_CURRENT_BINARY_DIR}/page_files.cpp")
target_include_directories(kp_analysis PUBLIC .)
target_link_libraries(kp_analysis PUBLIC kp_check kp_position kp_profile kp_source)

kp_add_program(kp
  commands/check_command.cpp
  commands/catalogue.cpp commands/child_process.cpp commands/console.cpp commands/diff_command.cpp
  commands/kokkos_release.cpp commands/list_command.cpp commands/main.cpp commands/own_run.cpp
  commands/report_command.cpp commands/run_command.cpp commands/run_journal.cpp
  commands/signal_witness.cpp commands/tool_choice.cpp commands/watch_command.cpp
  commands/page_file.cpp commands/scale_command.cpp)
file(RELATIVE_PATH libraries_from_programs "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
target_compile_definitions(kp PRIVATE KP_LIBRARIES_FROM_PROGRAMS="${libraries_from_programs}")
target_compile_definitions(kp PRIVATE KP_VERSION="${PROJECT_VERSION}")
target_link_libraries(kp PRIVATE kp_analysis kp::cli)
