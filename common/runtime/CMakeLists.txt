# Libraries join natively only if they agree on all of this; see kBuildId.
file(GLOB runtime_files CONFIGURE_DEPENDS *.hpp *.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${runtime_files})
set(identity "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} ${CMAKE_CXX_FLAGS} ${fmt_DIR}")
foreach(file IN LISTS runtime_files)
  file(SHA256 "${file}" digest)
  string(APPEND identity ${digest})
endforeach()
string(SHA256 identity "${identity}")
file(CONFIGURE OUTPUT build_id.cpp CONTENT
  "namespace kp { extern const char* const kBuildId = \"${identity}\"; }\n")

add_library(kp_runtime STATIC chain.cpp file.cpp foreign_tool.cpp json_string.cpp library.cpp
  log_file.cpp memory.cpp names.cpp output.cpp path.cpp process.cpp run.cpp setting.cpp settings.cpp
  text.cpp thread_clock.cpp threads.cpp warnings.cpp "${CMAKE_CURRENT_BINARY_DIR}/build_id.cpp")
target_include_directories(kp_runtime PUBLIC "${PROJECT_SOURCE_DIR}/common")
target_link_libraries(kp_runtime PUBLIC kp::fmt Threads::Threads ${CMAKE_DL_LIBS} PRIVATE kp::json)

# What only a library that Kokkos opens needs; the programs do without.
add_library(kp_head OBJECT allocations.cpp crash_report.cpp frames.cpp head.cpp loader.cpp
  sections.cpp session.cpp watcher.cpp)
target_link_libraries(kp_head PRIVATE kp_runtime)

# Thread-local storage by descriptor costs a fraction of __tls_get_addr, and unlike the initial-exec
# model it cannot make dlopen fail.
include(CheckCXXCompilerFlag)
check_cxx_compiler_flag(-mtls-dialect=gnu2 KP_HAS_TLS_DESCRIPTORS)
if(KP_HAS_TLS_DESCRIPTORS)
  target_compile_options(kp_head PRIVATE -mtls-dialect=gnu2)
endif()
