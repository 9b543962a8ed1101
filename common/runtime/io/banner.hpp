#pragma once

#include <string>
#include <string_view>

namespace kp {

/// One line of text between two rules, as connectors announce themselves.
inline std::string banner(std::string_view text) {
  const std::string rule = std::string(59, '-') + '\n';
  return rule + "KokkosP: " + std::string(text) + '\n' + rule;
}

}  // namespace kp
