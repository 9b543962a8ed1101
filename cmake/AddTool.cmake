# kp_add_tool(<library> SOURCES <file>... [LINK <target>...] [ALIASES <file name>...]
#             [VENDOR_INCLUDE <folder>...] [FOLDER <path>] [COMPANION <tool>] [UNLISTED])
#
# Builds lib<library>.so from sources of which one has KP_DEFINE_TOOL, links <library>.so and the
# ALIASES to it, installs them all, and adds the tool to the single library. FOLDER is where in the
# build tree scripts also look for it. The library also holds its COMPANION, which the source knows
# as KP_COMPANION. An UNLISTED tool is only built.
function(kp_add_tool library)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "UNLISTED" "FOLDER;COMPANION" "SOURCES;LINK;ALIASES;VENDOR_INCLUDE")
  set(tools "")
  if(ARG_SOURCES)
    set(tools ${library})
    add_library(${library}_objects OBJECT ${ARG_SOURCES})
    target_link_libraries(${library}_objects PUBLIC kp_runtime ${ARG_LINK})
    target_include_directories(${library}_objects SYSTEM PRIVATE ${ARG_VENDOR_INCLUDE})
    target_compile_definitions(${library}_objects PRIVATE
      KP_TOOL_FUNCTION=define_${library} KP_TOOL_LIBRARY="${library}")
  endif()
  kp_add_head_library(${library} SHARED false "${tools}")
  if(ARG_COMPANION)
    target_compile_definitions(${library}_objects PRIVATE KP_COMPANION=define_${ARG_COMPANION})
    target_link_libraries(${library} PRIVATE ${ARG_COMPANION}_objects)
  endif()
  if(ARG_UNLISTED)
    set_target_properties(${library} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
    return()
  endif()
  set_property(GLOBAL APPEND PROPERTY KP_TOOLS ${tools})
  kp_publish_library(${library} "${ARG_FOLDER}" ${library}.so ${ARG_ALIASES})
  kp_note_tool(${library} built)
endfunction()

# A library that Kokkos can open: the exports, a hidden copy of the runtime, and `tools`.
function(kp_add_head_library library type is_single tools)
  set(declarations "")
  set(entries "")
  foreach(tool IN LISTS tools)
    string(APPEND declarations "const kp::ToolDefinition& define_${tool}();\n")
    string(APPEND entries "define_${tool}, ")
  endforeach()
  set(table "${CMAKE_CURRENT_BINARY_DIR}/${library}_tools.cpp")
  configure_file("${KokkosTools_SOURCE_DIR}/cmake/tools.cpp.in" "${table}" @ONLY)

  set_source_files_properties("${table}" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  add_library(${library} ${type} "${table}" $<TARGET_OBJECTS:kp_head>)
  add_library(KokkosTools::${library} ALIAS ${library})
  set_target_properties(${library} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY "${KP_LIBRARY_DIR}" ARCHIVE_OUTPUT_DIRECTORY "${KP_LIBRARY_DIR}")
  if(type STREQUAL STATIC)
    return()
  endif()
  list(TRANSFORM tools APPEND _objects)
  target_link_libraries(${library} PRIVATE ${tools} kp_runtime)
  # Never unloaded, since threads call back into it as they end.
  target_link_options(${library} PRIVATE
    "LINKER:--version-script=${KokkosTools_SOURCE_DIR}/common/runtime/head/exports.map"
    LINKER:-Bsymbolic-functions LINKER:--gc-sections LINKER:--as-needed LINKER:-z,nodelete)
  set_target_properties(${library} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endfunction()

# One for LD_PRELOAD. It goes into every process of a job, so it takes neither the C++ library nor a sanitizer's.
function(kp_add_preloaded_library library)
  add_library(${library} SHARED ${ARGN} "${KokkosTools_SOURCE_DIR}/common/support/process-preload/sanitizer_options.cpp")
  target_include_directories(${library} PRIVATE "${KokkosTools_SOURCE_DIR}/common")
  target_compile_options(${library} PRIVATE -fno-exceptions -fno-sanitize=all)
  target_link_options(${library} PRIVATE -fno-sanitize=all LINKER:--as-needed LINKER:--gc-sections)
  target_link_libraries(${library} PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(${library} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${KP_LIBRARY_DIR}")
  kp_publish_library(${library} "" ${library}.so)
endfunction()

# Installs a shared library, with links to it under the names that follow `folder`.
function(kp_publish_library library folder)
  install(TARGETS ${library} EXPORT KokkosToolsTargets)
  file(MAKE_DIRECTORY "${KP_LIBRARY_DIR}")
  foreach(name IN LISTS ARGN)
    file(CREATE_LINK lib${library}.so "${KP_LIBRARY_DIR}/${name}" SYMBOLIC)
    install(FILES "${KP_LIBRARY_DIR}/${name}" TYPE LIB)
  endforeach()
  kp_link_in_build_tree("${KP_LIBRARY_DIR}/lib${library}.so" "${folder}")
endfunction()

function(kp_link_in_build_tree file folder)
  if(folder)
    set(folder "${KokkosTools_BINARY_DIR}/${folder}")
  else()
    set(folder "${CMAKE_CURRENT_BINARY_DIR}")
  endif()
  get_filename_component(name "${file}" NAME)
  file(MAKE_DIRECTORY "${folder}")
  file(RELATIVE_PATH target "${folder}" "${file}")
  file(CREATE_LINK "${target}" "${folder}/${name}" SYMBOLIC)
endfunction()

# A static library of code that several tools share.
function(kp_add_shared_code library)
  add_library(${library} STATIC ${ARGN})
  target_link_libraries(${library} PUBLIC kp_runtime)
  set_property(GLOBAL APPEND PROPERTY KP_SHARED_CODE ${library})
endfunction()

function(kp_add_program program)
  add_executable(${program} ${ARGN})
  add_executable(KokkosTools::${program} ALIAS ${program})
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${KP_PROGRAM_DIR}")
  install(TARGETS ${program} EXPORT KokkosToolsTargets)
  kp_link_in_build_tree("${KP_PROGRAM_DIR}/${program}" "")
endfunction()

# Adds a row to the table that ends the configuration.
function(kp_note_tool library status)
  string(LENGTH "${library}" length)
  math(EXPR length "30 - ${length}")
  string(REPEAT " " ${length} padding)
  set_property(GLOBAL APPEND_STRING PROPERTY KP_TOOL_TABLE "\n     ${library}${padding}${status}")
endfunction()

function(kp_print_tool_table)
  get_property(table GLOBAL PROPERTY KP_TOOL_TABLE)
  message(STATUS "Kokkos Tools ${PROJECT_VERSION}:${table}")
endfunction()
