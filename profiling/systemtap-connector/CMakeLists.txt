kp_add_connector(kp_systemtap_connector SDT SOURCES systemtap_connector.cpp)
if(TARGET kp_systemtap_connector AND CMAKE_CXX_COMPILER_ID MATCHES Clang)
  # The macros of sys/sdt.h use an extension, whose warning Clang keeps renaming.
  target_compile_options(kp_systemtap_connector_objects PRIVATE -Wno-pedantic)
endif()
