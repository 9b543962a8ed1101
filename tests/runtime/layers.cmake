# Checks that includes run one way: cmake -DROOT=<the sources> -P layers.cmake
cmake_minimum_required(VERSION 3.18)
set(layers base kokkos io state tool head)

file(GLOB_RECURSE files RELATIVE "${ROOT}" "${ROOT}/common/*pp" "${ROOT}/profiling/*pp" "${ROOT}/debugging/*pp")
if(NOT files)
  message(FATAL_ERROR "there are no sources in ${ROOT}")
endif()

foreach(file IN LISTS files)
  if(file MATCHES "^common/runtime/([a-z]+)/")
    list(FIND layers ${CMAKE_MATCH_1} index)
    math(EXPR count "${index} + 1")
    list(SUBLIST layers 0 ${count} allowed)
    list(JOIN allowed "|" allowed)
    set(allowed "^runtime/(${allowed})/")
  elseif(file MATCHES "^common/runtime/")
    message(SEND_ERROR "${file} is in none of the runtime's folders")
  elseif(file MATCHES "^common/formats/profile/")
    set(allowed "^(profile|runtime/base|runtime/kokkos)/")
  else()
    set(allowed "^[a-z]")
  endif()

  file(STRINGS "${ROOT}/${file}" includes REGEX "^#include \"")
  list(TRANSFORM includes REPLACE "^#include \"([^\"]*)\".*" "\\1")
  foreach(include IN LISTS includes)
    # The single library is a head, and kp asks libraries what they hold.
    if(NOT include MATCHES "${allowed}" OR (include MATCHES "^runtime/head/"
        AND NOT file MATCHES "^(common/runtime/head|common/single|profiling/kp)/"))
      message(SEND_ERROR "${file} must not include ${include}")
    endif()
  endforeach()
endforeach()
