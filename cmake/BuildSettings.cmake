if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES AND KP_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The type of build" FORCE)
endif()

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
if(KP_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

set(KP_LIBRARY_DIR "${PROJECT_BINARY_DIR}/lib")
set(KP_PROGRAM_DIR "${PROJECT_BINARY_DIR}/bin")

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
  -ffunction-sections -fdata-sections -fno-plt)
# Clang 19 blames callers for a deprecated function inside libstdc++ 12's own std::stable_sort.
include(CheckCXXSourceCompiles)
check_cxx_source_compiles("#include <algorithm>\nint main() { int a[2]{}; std::stable_sort(a, a + 2); }"
  KP_STABLE_SORT_IS_QUIET FAIL_REGEX deprecated-declarations)
if(NOT KP_STABLE_SORT_IS_QUIET)
  add_compile_options(-Wno-deprecated-declarations)
endif()
if(KokkosTools_WARNINGS_AS_ERRORS)
  add_compile_options(-Werror)
endif()

set(KP_SANITIZER "" CACHE STRING "The value for -fsanitize=, if any")
if(KP_SANITIZER)
  add_compile_options(-fsanitize=${KP_SANITIZER} -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=${KP_SANITIZER})
endif()
if(KP_SANITIZER MATCHES undefined)
  string(APPEND CMAKE_EXE_LINKER_FLAGS " -no-pie") # Relocating UBSan's tables doubles the time to start.
endif()
