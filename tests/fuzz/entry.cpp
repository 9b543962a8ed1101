// What libFuzzer calls. KP_FUZZ picks a function of readers.cpp.
#include <cstdint>
#include <stdexcept>
#include <string_view>

namespace kp {
void KP_FUZZ(std::string_view bytes);
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    kp::KP_FUZZ({reinterpret_cast<const char*>(data), size});
  } catch (const std::runtime_error&) {
    return 0;
  }
  return 0;
}
