# The page's files become string constants, so that `kp` is one file.
foreach(name report.html report.css widgets.js data.js selection.js tables.js plot.js search.js panel.js
    flame_graph.js rank_maps.js roofline.js report.js keys.js address.js start.js)
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/render/page/${name}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${source}")
  file(READ "${source}" text)
  string(REGEX MATCH "[a-z]+$" language ${name})
  string(APPEND page_${language} "${text}")
endforeach()
configure_file(render/page/page_files.cpp.in page_files.cpp @ONLY)

add_library(kp_analysis STATIC
  inputs/all_runs.cpp inputs/block_use.cpp inputs/check_results.cpp inputs/decode_arm.cpp inputs/decode_x86.cpp
  inputs/elf_file.cpp inputs/end_record.cpp inputs/examination.cpp inputs/flight_record.cpp inputs/launches.cpp
  inputs/machine_function.cpp inputs/program.cpp inputs/result_files.cpp inputs/runs.cpp
  inputs/typed_amount.cpp inputs/upgrade.cpp
  figures/account.cpp figures/contention.cpp figures/functions.cpp
  figures/gpu_kernels.cpp figures/host_kernels.cpp figures/hot_spots.cpp figures/kernel_source.cpp figures/measurements.cpp
  figures/memory_use.cpp figures/mpi_time.cpp figures/rank_maps.cpp figures/report.cpp figures/sources.cpp
  figures/quantities.cpp figures/tallies.cpp figures/time_mix.cpp figures/trends.cpp
  findings/drift.cpp findings/findings.cpp findings/gpu_use.cpp findings/growing_memory.cpp findings/host_code.cpp
  findings/host_time.cpp findings/hygiene.cpp findings/imbalance.cpp findings/io.cpp findings/launches.cpp
  findings/messages.cpp findings/repeated_work.cpp findings/savings.cpp findings/slow_core.cpp
  findings/slow_steps.cpp
  findings/threads.cpp
  studies/check_summary.cpp studies/comparison.cpp studies/diff.cpp studies/exact_counts.cpp studies/hang.cpp
  studies/intervals.cpp studies/judgement.cpp studies/limits.cpp studies/scaling.cpp studies/scaling_runs.cpp
  studies/side.cpp studies/unfinished.cpp studies/verdict.cpp
  sections/call_graph.cpp sections/check.cpp sections/copies.cpp sections/data_frames.cpp sections/diff.cpp
  sections/diff_graph.cpp sections/diff_json.cpp sections/endings.cpp sections/findings.cpp
  sections/flight_records.cpp sections/gpu.cpp sections/headline.cpp sections/hot_spots.cpp
  sections/functions.cpp sections/host_kernels.cpp sections/io.cpp sections/kernel.cpp
  sections/measurements.cpp sections/memory.cpp sections/mpi.cpp sections/notes.cpp sections/plots.cpp
  sections/positions.cpp sections/ranks.cpp sections/report.cpp sections/roofline.cpp sections/scaling.cpp
  sections/times.cpp sections/dashboards.cpp sections/limits.cpp
  render/console.cpp render/csv.cpp render/document.cpp render/long_name.cpp render/markdown.cpp
  render/names.cpp render/page.cpp
  render/plot.cpp render/table.cpp render/terminal.cpp render/units.cpp
  "${CMAKE_CURRENT_BINARY_DIR}/page_files.cpp")
target_include_directories(kp_analysis PUBLIC .)
target_link_libraries(kp_analysis PUBLIC kp_check kp_position kp_profile kp_recording kp_source)
foreach(decoder Zydis Capstone)
  string(TOUPPER ${decoder} name)
  target_compile_definitions(kp_analysis PUBLIC KP_HAS_${name}=$<TARGET_EXISTS:kp::${decoder}>)
  if(TARGET kp::${decoder})
    target_link_libraries(kp_analysis PRIVATE kp::${decoder})
  endif()
endforeach()
set(own_decoder Zydis)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  set(own_decoder Capstone)
endif()
if(NOT TARGET kp::${own_decoder})
  kp_note_tool("host kernels' instructions" "skipped: ${KP_WHY_NO_${own_decoder}}")
endif()

# The two that include CLI11 come first, so that a unity build parses it once.
kp_add_program(kp commands/main.cpp commands/self_description.cpp
  commands/check_command.cpp commands/diff_command.cpp commands/page_file.cpp
  commands/report_command.cpp commands/run_command.cpp commands/scale_command.cpp commands/watch_command.cpp
  launch/catalogue.cpp launch/child_process.cpp launch/kokkos_release.cpp launch/launched_run.cpp
  launch/line_finder.cpp launch/machine_limits.cpp launch/other_nodes.cpp launch/peak_loops.cpp
  launch/run_journal.cpp launch/tool_choice.cpp)
set_source_files_properties(launch/peak_loops.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_OPTIONS "-O2;-fno-tree-vectorize;-fno-tree-slp-vectorize;-ffp-contract=fast;-fno-sanitize=all")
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
