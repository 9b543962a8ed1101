// The one file that compiles {fmt} itself; the others see only its declarations.
#define FMT_HEADER_ONLY 1
#include <fmt/format.h>

#include "runtime/base/text.hpp"

namespace kp {

void append_formatted(std::string& out, fmt::string_view pattern, fmt::format_args arguments) {
  fmt::memory_buffer buffer;
  fmt::vformat_to(fmt::appender(buffer), pattern, arguments);
  out.append(buffer.data(), buffer.size());
}

}  // namespace kp
