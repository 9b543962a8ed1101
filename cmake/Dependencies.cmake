# Header-only libraries come from the system, or else from a pinned download.
include(FetchContent)
if(POLICY CMP0135)
  cmake_policy(SET CMP0135 NEW)
endif()

# Makes `kp::<name>`, from the package's `target` or from the repository's `include` folder.
function(kp_header_library name package version target repository tag)
  add_library(kp::${name} INTERFACE IMPORTED)
  find_package(${package} ${version} QUIET)
  if(TARGET ${target})
    target_link_libraries(kp::${name} INTERFACE ${target})
    return()
  endif()
  message(STATUS "${package} ${version} or later is not installed; fetching ${repository} ${tag}. "
    "Without a network, unpack it anywhere and set FETCHCONTENT_SOURCE_DIR_<NAME> for kp_${name}.")
  # No CMakeLists.txt is in that subfolder, so the library's own build is left out.
  FetchContent_Declare(kp_${name} GIT_REPOSITORY "${repository}" GIT_TAG ${tag} GIT_SHALLOW ON
    SOURCE_SUBDIR include)
  FetchContent_MakeAvailable(kp_${name})
  target_include_directories(kp::${name} INTERFACE "${kp_${name}_SOURCE_DIR}/include")
endfunction()

kp_header_library(fmt fmt 8.1 fmt::fmt-header-only https://github.com/fmtlib/fmt.git 10.2.1)
target_compile_definitions(kp::fmt INTERFACE FMT_HEADER_ONLY=1)
kp_header_library(json nlohmann_json 3.10 nlohmann_json::nlohmann_json
  https://github.com/nlohmann/json.git v3.11.3)

kp_header_library(cli CLI11 2.1 CLI11::CLI11 https://github.com/CLIUtils/CLI11.git v2.4.2)

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

if(KokkosTools_ENABLE_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI REQUIRED COMPONENTS CXX)
endif()
