# When to record, and what to make of the gaps. It needs no toolkit, so it is tested everywhere.
kp_add_shared_code(kp_device window_schedule.cpp windows.cpp)
target_include_directories(kp_device PUBLIC .)
target_link_libraries(kp_device PUBLIC kp_profile)

find_path(KP_CUDA_INCLUDE_DIR cuda.h HINTS ${KP_CUDA_HINTS} PATH_SUFFIXES include)
find_path(KP_CUPTI_INCLUDE_DIR cupti.h HINTS ${KP_CUDA_HINTS} PATH_SUFFIXES include extras/CUPTI/include)
find_library(KP_CUPTI_LIBRARY cupti HINTS ${KP_CUDA_HINTS} PATH_SUFFIXES lib64 lib extras/CUPTI/lib64)
if(KP_CUPTI_INCLUDE_DIR AND EXISTS "${KP_CUPTI_INCLUDE_DIR}/cupti_activity.h")
  file(STRINGS "${KP_CUPTI_INCLUDE_DIR}/cupti_activity.h" is_recent REGEX RegisterTimestampCallback)
endif()
if(NOT KP_CUDA_INCLUDE_DIR OR NOT KP_CUPTI_LIBRARY OR NOT is_recent)
  if(KP_REQUIRE_CUDA)
    message(FATAL_ERROR "cuda-activity cannot be built: no CUDA toolkit 11.6 or later with CUPTI")
  endif()
  kp_note_tool(kp_cuda_activity "skipped: no CUDA toolkit 11.6 or later with CUPTI (set CUDAToolkit_ROOT)")
  return()
endif()
kp_add_tool(kp_cuda_activity LINK kp_device
  SOURCES cuda_activity.cpp cupti_session.cpp range_profiler.cpp
  VENDOR_INCLUDE "${KP_CUDA_INCLUDE_DIR}" "${KP_CUPTI_INCLUDE_DIR}")
target_compile_definitions(kp_cuda_activity_objects PRIVATE KP_CUPTI_PATH="${KP_CUPTI_LIBRARY}")
