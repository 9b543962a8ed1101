# Header-only libraries come from the system, or else from a pinned download.
include(FetchContent)
if(POLICY CMP0135)
  cmake_policy(SET CMP0135 NEW)
endif()

# Makes `kp::<name>`, from the package's `target` or from the repository's `include` folder.
function(kp_header_library name package version target repository commit)
  add_library(kp::${name} INTERFACE IMPORTED)
  find_package(${package} ${version} CONFIG QUIET)
  if(name STREQUAL rapidjson AND RAPIDJSON_INCLUDE_DIRS) # Its last release has no target.
    target_include_directories(kp::${name} INTERFACE ${RAPIDJSON_INCLUDE_DIRS})
    return()
  endif()
  # A parent project's own Boost may be too old.
  if(TARGET ${target} AND (Boost_FOUND OR NOT package STREQUAL Boost))
    # Only the folders, since {fmt}'s target would have every file compile the whole library.
    target_include_directories(kp::${name} INTERFACE
      $<TARGET_PROPERTY:${target},INTERFACE_INCLUDE_DIRECTORIES>)
    return()
  endif()
  message(STATUS "${package} ${version} is not installed, nor a later one; fetching ${repository} ${commit}. "
    "Without a network, unpack it anywhere and set FETCHCONTENT_SOURCE_DIR_<NAME> for kp_${name}.")
  # No CMakeLists.txt is in that subfolder, so the library's own build is left out.
  FetchContent_Declare(kp_${name} GIT_REPOSITORY "${repository}" GIT_TAG ${commit} SOURCE_SUBDIR include)
  FetchContent_MakeAvailable(kp_${name})
  target_include_directories(kp::${name} INTERFACE "${kp_${name}_SOURCE_DIR}/include")
endfunction()

kp_header_library(fmt fmt 8.1 fmt::fmt-header-only
  https://github.com/fmtlib/fmt.git e69e5f977d458f2650bb346dadf2ad30c5320281) # 10.2.1
# Its assertions call a function that only base/format.cpp compiles.
target_compile_options(kp::fmt INTERFACE "-DFMT_ASSERT(condition,message)=((void)sizeof(condition))")
kp_header_library(json nlohmann_json 3.10 nlohmann_json::nlohmann_json
  https://github.com/nlohmann/json.git 9cca280a4d0ccf0c08f47a99aa71d1b0e52f8d03) # 3.11.3
kp_header_library(rapidjson RapidJSON 1.1 RapidJSON
  https://github.com/Tencent/rapidjson.git 24b5e7a8b27f42fa16b96fc70aade9106cf7102f) # After 1.1.0, which GCC 14 rejects.
kp_header_library(float FastFloat "" FastFloat::fast_float
  https://github.com/fastfloat/fast_float.git 88b1e5321c6918cbe091afd76728296290668403) # 8.1.0
kp_header_library(cli CLI11 2.1 CLI11::CLI11
  https://github.com/CLIUtils/CLI11.git 6c7b07a878ad834957b98d0f9ce1dbe0cb204fc9) # 2.4.2
kp_header_library(regex Boost 1.76 Boost::headers
  https://github.com/boostorg/regex.git 4cbcd3078e6ae10d05124379623a1bf03fcb9350) # 1.84.0

# A program that links libkokkostools.a may have other versions of these libraries, and the linker
# would mix their inline functions with ours. So our copies get namespaces of their own.
add_compile_definitions(fmt=kp_fmt nlohmann=kp_nlohmann protozero=kp_protozero
  rapidjson=kp_rapidjson fast_float=kp_fast_float)

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

# Before glibc 2.34, timers are in a library of their own. So is GCC 8's <filesystem>, which links
# with a later C++ library too, and then crashes.
set(KP_SYSTEM_LIBRARIES rt)
include(CheckCXXSourceCompiles)
check_cxx_source_compiles("#include <string>\nstatic_assert(_GLIBCXX_RELEASE < 9);\nint main() {}" KP_NEEDS_STDCXXFS)
if(KP_NEEDS_STDCXXFS)
  list(PREPEND KP_SYSTEM_LIBRARIES stdc++fs)
endif()
set_property(GLOBAL APPEND PROPERTY KP_EXTERNAL_LIBRARIES ${KP_SYSTEM_LIBRARIES})

# The tools use the MPI that the program has loaded, so only the tests need one.
if(KokkosTools_ENABLE_MPI AND KokkosTools_ENABLE_TESTS)
  if(KP_IS_TOP_LEVEL) # FindMPI caches what follows from this, for a parent project too.
    set(MPI_CXX_SKIP_MPICXX ON)
  endif()
  find_package(MPI REQUIRED COMPONENTS CXX)
endif()
