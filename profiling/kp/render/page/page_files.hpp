// The other files of this folder, as text.
#pragma once

#include <string_view>

namespace kp {

extern const std::string_view kPageHtml;
extern const std::string_view kPageStyle;
extern const std::string_view kPageScript;

}  // namespace kp
