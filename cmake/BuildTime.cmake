# Parsing the standard headers and optimising the same templates again are most of a build. So each
# target's files are compiled together, and those headers once for all targets.
# -DCMAKE_UNITY_BUILD=OFF and -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON turn the two off.
add_library(kp_headers OBJECT cmake/precompiled.cpp)
target_link_libraries(kp_headers PRIVATE kp::fmt Threads::Threads)
target_precompile_headers(kp_headers PRIVATE <algorithm> <array> <atomic> <charconv> <chrono> <cmath>
  <deque> <filesystem> <functional> <map> <memory> <mutex> <optional> <set> <string>
  <thread> <unordered_map> <vector> <fmt/core.h>)

# These run outside the program, or once for a path, or call a vendor who costs far more. They gain
# little from the optimiser, and the command line, which is mostly CLI11's templates, gains nothing.
foreach(target kp_analysis kp_kernel_shared kp_pattern kp_kernel_filter_objects kp_resource_monitor_objects
    kp_nvtx_connector_objects kp_nvtx_focused_connector_objects kp_roctx_connector_objects)
  if(TARGET ${target})
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
  endif()
endforeach()
target_compile_options(kp PRIVATE $<$<CONFIG:Release>:-Og>)

function(kp_speed_up_targets_in folder)
  get_directory_property(targets DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(type MATCHES "STATIC_LIBRARY|OBJECT_LIBRARY|EXECUTABLE" AND NOT DEFINED CMAKE_UNITY_BUILD)
      set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)
    endif()
    # Programs are compiled with -fPIE, which the precompiled header is not.
    if(type MATCHES "STATIC_LIBRARY|OBJECT_LIBRARY" AND NOT target STREQUAL kokkostools_static)
      target_precompile_headers(${target} REUSE_FROM kp_headers)
    endif()
  endforeach()
  get_directory_property(below DIRECTORY "${folder}" SUBDIRECTORIES)
  foreach(folder IN LISTS below)
    kp_speed_up_targets_in("${folder}")
  endforeach()
endfunction()

foreach(folder common common/single debugging profiling)
  kp_speed_up_targets_in("${PROJECT_SOURCE_DIR}/${folder}")
endforeach()

# Sanitized and unoptimised, the thread that collects samples falls behind at the highest rate, and
# a costly pattern takes many seconds.
if(KP_SANITIZER)
  foreach(target kp_hotspots_objects kp_source kp_profile kp_pattern)
    target_compile_options(${target} PRIVATE -O1)
    set_target_properties(${target} PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
  endforeach()
  # Boost.Regex casts a pointer to the end of a block.
  target_compile_options(kp_pattern PRIVATE -fno-sanitize=object-size)
endif()
