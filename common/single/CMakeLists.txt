if(NOT KokkosTools_ENABLE_SINGLE)
  kp_note_tool(kokkostools "skipped: KokkosTools_ENABLE_SINGLE is off")
  return()
endif()

get_property(tools GLOBAL PROPERTY KP_TOOLS)
add_library(kp_select OBJECT select.cpp)
target_link_libraries(kp_select PRIVATE kp_runtime)

kp_add_head_library(kokkostools SHARED true "${tools}")
kp_publish_library(kokkostools profiling/all)
kp_note_tool(kokkostools built)

# The archive stands alone, so it takes the objects of all that the shared library links.
kp_add_head_library(kokkostools_static STATIC true "${tools}")
get_property(parts GLOBAL PROPERTY KP_SHARED_CODE)
list(TRANSFORM tools APPEND _objects OUTPUT_VARIABLE tool_objects)
foreach(part IN LISTS parts tool_objects ITEMS kp_runtime)
  target_sources(kokkostools_static PRIVATE $<TARGET_OBJECTS:${part}>)
endforeach()
get_property(external GLOBAL PROPERTY KP_EXTERNAL_LIBRARIES)
target_link_libraries(kokkostools_static INTERFACE ${external} ${CMAKE_DL_LIBS} -pthread)
set_target_properties(kokkostools_static PROPERTIES OUTPUT_NAME kokkostools)
install(TARGETS kokkostools_static EXPORT KokkosToolsTargets)

set(USE_MPI ${KokkosTools_ENABLE_MPI})
foreach(vendor NVTX ROCTX SYSTEMTAP VTUNE)
  string(TOLOWER kp_${vendor}_connector connector)
  if(connector IN_LIST tools)
    set(KOKKOSTOOLS_HAS_${vendor} ON)
  endif()
endforeach()
configure_file(kp_config.hpp.in kp_config.hpp)
install(FILES kp_all.hpp kp_select.hpp ../runtime/kokkos/kp_callbacks.hpp
  "${CMAKE_CURRENT_BINARY_DIR}/kp_config.hpp" TYPE INCLUDE)

foreach(library kokkostools kokkostools_static)
  target_sources(${library} PRIVATE $<TARGET_OBJECTS:kp_select>)
  target_compile_features(${library} INTERFACE cxx_std_17)
  target_include_directories(${library} INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}> $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}>
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/common/runtime/kokkos>)
endforeach()
