// GCC's AddressSanitizer refuses to run behind a preloaded library. `kp` turns that check off in
// ASAN_OPTIONS too, for programs that define this themselves, but a script may replace the
// variable. NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] const char* __asan_default_options() {
  return "verify_asan_link_order=0";
}
