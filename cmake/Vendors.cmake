# Finds the vendors' headers. For each vendor X this makes the target kp::X, or says in KP_WHY_NO_X
# why not.
option(KokkosTools_ENABLE_PAPI "Build the PAPI connector, and PAPI events as metrics" OFF)
option(KokkosTools_ENABLE_SYSTEMTAP "Build the SystemTap connector" OFF)
option(KP_REQUIRE_EVERY_CONNECTOR "Fail where a connector would be skipped" OFF)
option(KP_REQUIRE_CUDA "Fail where cuda-activity, or the test of our PTX, would be skipped" OFF)

function(kp_vendor name include_dir why_not)
  if(include_dir)
    add_library(kp::${name} INTERFACE IMPORTED)
    target_include_directories(kp::${name} INTERFACE "${include_dir}")
  endif()
  set(KP_WHY_NO_${name} "${why_not}" PARENT_SCOPE)
endfunction()

# Sets `result` to `folder`, or to nothing if the compiler cannot take `header` from there. One with
# a system root of its own, such as conda's, does not see /usr/include.
function(kp_usable_include_dir result folder header)
  if(folder)
    include(CheckIncludeFileCXX)
    set(CMAKE_REQUIRED_INCLUDES "${folder}")
    check_include_file_cxx(${header} can_include)
  endif()
  if(NOT can_include)
    set(folder "")
  endif()
  unset(can_include CACHE)
  set(${result} "${folder}" PARENT_SCOPE)
endfunction()

# Like kp_add_tool(), for a tool that needs `vendor`.
function(kp_add_connector library vendor)
  if(TARGET kp::${vendor})
    kp_add_tool(${library} ${ARGN} LINK kp::${vendor})
  elseif(KP_REQUIRE_EVERY_CONNECTOR)
    message(FATAL_ERROR "${library} cannot be built: ${KP_WHY_NO_${vendor}}")
  else()
    kp_note_tool(${library} "skipped: ${KP_WHY_NO_${vendor}}")
  endif()
endfunction()

# Only headers are needed, so a toolkit without a working nvcc will do.
find_program(KP_NVCC nvcc)
get_filename_component(beside_nvcc "${KP_NVCC}/../.." ABSOLUTE)
set(KP_CUDA_HINTS ${CUDAToolkit_ROOT} $ENV{CUDAToolkit_ROOT} $ENV{CUDA_HOME} $ENV{CUDA_PATH}
  "${beside_nvcc}" /usr/local/cuda)

find_path(KP_NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h HINTS ${NVTX_ROOT} ${KP_CUDA_HINTS} PATH_SUFFIXES include)
kp_vendor(NVTX "${KP_NVTX_INCLUDE_DIR}" "no NVTX 3 headers (set NVTX_ROOT or CUDAToolkit_ROOT)")

set(vtune_hints ${VTune_ROOT} ${VTUNE_HOME} $ENV{VTune_ROOT} $ENV{VTUNE_HOME})
find_library(KP_ITT_LIBRARY ittnotify HINTS ${vtune_hints} PATH_SUFFIXES lib64 lib sdk/lib64)
if(KP_ITT_LIBRARY)
  find_path(KP_ITT_INCLUDE_DIR ittnotify.h HINTS ${vtune_hints} PATH_SUFFIXES include sdk/include)
endif()
kp_vendor(ITT "${KP_ITT_INCLUDE_DIR}" "no ittapi (set VTune_ROOT or VTUNE_HOME)")
if(TARGET kp::ITT)
  target_link_libraries(kp::ITT INTERFACE "${KP_ITT_LIBRARY}")
  set_property(GLOBAL APPEND PROPERTY KP_EXTERNAL_LIBRARIES "${KP_ITT_LIBRARY}")
endif()

find_path(KP_ELFUTILS_INCLUDE_DIR elfutils/libdwfl.h HINTS ${Elfutils_ROOT} $ENV{Elfutils_ROOT}
  PATH_SUFFIXES include)
kp_usable_include_dir(elfutils_headers "${KP_ELFUTILS_INCLUDE_DIR}" elfutils/libdwfl.h)
kp_vendor(Elfutils "${elfutils_headers}" "no headers of elfutils' libdw (set Elfutils_ROOT)")
if(TARGET kp::Elfutils)
  get_filename_component(beside_headers "${KP_ELFUTILS_INCLUDE_DIR}/../lib/libdw.so.1" ABSOLUTE)
  target_compile_definitions(kp::Elfutils INTERFACE KP_LIBDW_PATH="${beside_headers}")
endif()

# Its layouts change with each minor release, so the tools open the very one that they were built for.
find_library(KP_ZYDIS_LIBRARY libZydis.so HINTS ${Zydis_ROOT} $ENV{Zydis_ROOT} PATH_SUFFIXES lib lib64)
find_path(KP_ZYDIS_INCLUDE_DIR Zydis/Encoder.h HINTS ${Zydis_ROOT} $ENV{Zydis_ROOT} PATH_SUFFIXES include)
set(zydis_headers "")
if(KP_ZYDIS_LIBRARY AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  kp_usable_include_dir(zydis_headers "${KP_ZYDIS_INCLUDE_DIR}" Zydis/Encoder.h)
endif()
kp_vendor(Zydis "${zydis_headers}" "it needs x86-64, and Zydis 4 as a shared library (set Zydis_ROOT)")
if(TARGET kp::Zydis)
  get_filename_component(zydis_path "${KP_ZYDIS_LIBRARY}" REALPATH)
  string(REGEX MATCH "libZydis[.]so([.][0-9]+[.][0-9]+)?" zydis_name "${zydis_path}")
  target_compile_definitions(kp::Zydis INTERFACE KP_ZYDIS_PATH="${zydis_path}" KP_ZYDIS_NAME="${zydis_name}")
endif()

set(KP_WHY_NO_PAPI "KokkosTools_ENABLE_PAPI is off")
if(KokkosTools_ENABLE_PAPI)
  find_library(KP_PAPI_LIBRARY libpapi.so HINTS ${PAPI_ROOT} $ENV{PAPI_ROOT} $ENV{PAPI_DIR} PATH_SUFFIXES lib REQUIRED)
  find_path(KP_PAPI_INCLUDE_DIR papi.h HINTS ${PAPI_ROOT} $ENV{PAPI_ROOT} $ENV{PAPI_DIR} PATH_SUFFIXES include REQUIRED)
  kp_vendor(PAPI "${KP_PAPI_INCLUDE_DIR}" "")
  target_compile_definitions(kp::PAPI INTERFACE KP_PAPI_PATH="${KP_PAPI_LIBRARY}")
endif()

set(KP_WHY_NO_SDT "KokkosTools_ENABLE_SYSTEMTAP is off")
if(KokkosTools_ENABLE_SYSTEMTAP)
  find_path(KP_SDT_INCLUDE_DIR sys/sdt.h REQUIRED)
  kp_vendor(SDT "${KP_SDT_INCLUDE_DIR}" "")
endif()

foreach(option CALIPER APEX VARIORUM)
  if(KokkosTools_ENABLE_${option})
    message(WARNING "KokkosTools_ENABLE_${option} has no effect here; see docs/migrating.md.")
  endif()
endforeach()
