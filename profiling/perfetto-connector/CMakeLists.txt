find_path(KP_PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp)
kp_usable_include_dir(protozero_headers "${KP_PROTOZERO_INCLUDE_DIR}" protozero/pbf_writer.hpp)
if(NOT protozero_headers)
  kp_note_tool(kp_perfetto_connector "skipped: no protozero headers (Debian: libprotozero-dev)")
  return()
endif()
kp_add_tool(kp_perfetto_connector SOURCES perfetto_connector.cpp
  LINK kp_timeline ALIASES libperfetto-connector.so VENDOR_INCLUDE "${KP_PROTOZERO_INCLUDE_DIR}")
