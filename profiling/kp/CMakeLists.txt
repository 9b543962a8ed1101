# The page's files become string constants, so that `kp` is one file.
foreach(name report.html report.css widgets.js data.js selection.js tables.js plot.js search.js panel.js
    flame_graph.js rank_maps.js roofline.js report.js start.js)
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/render/page/${name}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${source}")
  file(READ "${source}" text)
  string(REGEX MATCH "[a-z]+$" language ${name})
  string(APPEND page_${language} "${text}")
endforeach()
configure_file(render/page/page_files.cpp.in page_files.cpp @ONLY)

add_library(kp_analysis STATIC
  inputs/all_runs.cpp inputs/check_results.cpp inputs/end_record.cpp
  inputs/flight_record.cpp inputs/launches.cpp
  inputs/program.cpp inputs/result_files.cpp inputs/runs.cpp
  figures/account.cpp studies/check_summary.cpp studies/comparison.cpp sections/details.cpp studies/diff.cpp
  sections/endings.cpp studies/exact_counts.cpp figures/gpu_kernels.cpp figures/hot_spots.cpp sections/hot_spots.cpp
  studies/intervals.cpp studies/judgement.cpp sections/memory.cpp figures/memory_use.cpp
  sections/mpi.cpp figures/mpi_time.cpp render/names.cpp sections/notes.cpp studies/pairing.cpp
  sections/plots.cpp figures/rank_maps.cpp sections/ranks.cpp figures/report.cpp studies/scaling.cpp
  studies/scaling_runs.cpp figures/sources.cpp studies/hang.cpp render/table.cpp sections/times.cpp
  figures/trends.cpp render/units.cpp
  findings/savings.cpp findings/drift.cpp findings/findings.cpp findings/gpu_use.cpp
  findings/growing_memory.cpp findings/host_time.cpp findings/hygiene.cpp findings/imbalance.cpp
  findings/launches.cpp findings/messages.cpp findings/repeated_work.cpp findings/slow_steps.cpp
  findings/threads.cpp
  sections/check.cpp sections/diff_json.cpp sections/diff.cpp render/document.cpp sections/flight_records.cpp
  sections/gpu.cpp sections/call_graph.cpp sections/report_json.cpp render/page.cpp sections/positions.cpp
  sections/path_rows.cpp sections/scaling.cpp sections/diff_graph.cpp render/terminal.cpp sections/report.cpp
  sections/data_frames.cpp "${CMAKE_CURRENT_BINARY_DIR}/page_files.cpp")
target_include_directories(kp_analysis PUBLIC .)
target_link_libraries(kp_analysis PUBLIC kp_check kp_position kp_profile kp_recording kp_source)

# The three that include CLI11 come first, so that a unity build parses it once.
kp_add_program(kp commands/command_line.cpp commands/main.cpp commands/self_description.cpp
  launch/catalogue.cpp commands/check_command.cpp launch/child_process.cpp render/console.cpp
  commands/diff_command.cpp launch/kokkos_release.cpp launch/final_profiles.cpp
  commands/list_command.cpp launch/other_nodes.cpp
  launch/launched_run.cpp commands/page_file.cpp commands/report_command.cpp commands/run_command.cpp launch/run_journal.cpp
  commands/scale_command.cpp launch/signal_witness.cpp launch/tool_choice.cpp commands/watch_command.cpp)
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
