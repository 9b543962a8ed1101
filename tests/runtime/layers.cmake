# Checks every rule of who includes what: cmake -DROOT=<the sources> -P layers.cmake
cmake_minimum_required(VERSION 3.18)
set(layers base kokkos io state tool head)

# What any tool may take from common/, and what each folder of kp may take of kp besides itself.
set(shared "runtime/(base|kokkos|io|state|tool)/|formats/|support/")
set(kp_inputs "inputs/")
set(kp_render "figures/amount.hpp$|render/")
set(kp_figures "(inputs|figures)/")
set(kp_findings "(inputs|figures|render|findings)/")
set(kp_studies "(inputs|figures|render|studies)/")
set(kp_sections "(inputs|figures|render|findings|studies|sections)/")
set(kp_launch "(inputs|render|launch)/|runtime/head/library.hpp$") # It asks libraries what they hold.
set(kp_commands "(inputs|figures|render|findings|studies|sections|launch|commands)/")

file(GLOB_RECURSE files RELATIVE "${ROOT}" "${ROOT}/common/*pp" "${ROOT}/profiling/*pp" "${ROOT}/debugging/*pp")
if(NOT files)
  message(FATAL_ERROR "there are no sources in ${ROOT}")
endif()

foreach(file IN LISTS files)
  if(file MATCHES "^common/runtime/(base|kokkos|io|state|tool|head)/")
    list(FIND layers ${CMAKE_MATCH_1} index)
    math(EXPR count "${index} + 1")
    list(SUBLIST layers 0 ${count} allowed)
    list(JOIN allowed "|" allowed)
    set(allowed "runtime/(${allowed})/")
  elseif(file MATCHES "^common/formats/check/") # Its settings hold patterns.
    set(allowed "formats/|runtime/(base|kokkos|io)/|support/pattern/")
  elseif(file MATCHES "^common/formats/")
    set(allowed "formats/|runtime/(base|kokkos)/")
  elseif(file MATCHES "^common/single/") # It is a head.
    set(allowed "runtime/|single/|kp_[a-z]+.hpp$")
  elseif(file MATCHES "^profiling/kp/render/") # Without the profile, it can know no measurement.
    set(allowed "${kp_render}|runtime/(base|kokkos)/|formats/json/")
  elseif(file MATCHES "^profiling/kp/(inputs|figures|findings|studies|sections|launch|commands)/")
    set(allowed "${kp_${CMAKE_MATCH_1}}|${shared}")
  elseif(file MATCHES "^(common/(support|sampler|kernel-filter|chain)|(profiling|debugging)/[^/]+)/"
      AND NOT file MATCHES "^profiling/kp/")
    set(allowed "${shared}|[^/]+$")
  else()
    message(SEND_ERROR "${file} is in none of the layout's folders")
  endif()

  file(STRINGS "${ROOT}/${file}" includes REGEX "^#include \"")
  list(TRANSFORM includes REPLACE "^#include \"([^\"]*)\".*" "\\1")
  foreach(include IN LISTS includes)
    if(NOT include MATCHES "^(${allowed})")
      message(SEND_ERROR "${file} must not include ${include}")
    endif()
  endforeach()
endforeach()
