#include "formats/check/settings.hpp"

#include <algorithm>
#include <stdexcept>

#include "runtime/base/text.hpp"

namespace kp::check {

Labels::Labels(std::string_view list) : exact_(split(list, ";")) {
  for (const std::string& text : exact_) {
    try {
      patterns_.emplace_back(text);
    } catch (const std::runtime_error&) {
      continue;  // A label such as `x (old` is no expression.
    }
  }
}

bool Labels::has(std::string_view label, Warnings& warnings) const {
  const auto names = [&](std::string_view text) {
    return std::find(exact_.begin(), exact_.end(), text) != exact_.end() ||
           std::any_of(patterns_.begin(), patterns_.end(),
                       [&](const Pattern& pattern) { return pattern.matches(text, warnings); });
  };
  constexpr std::string_view kMirror = "_mirror";
  return names(label) ||
         (ends_with(label, kMirror) && names(label.substr(0, label.size() - kMirror.size())));
}

std::optional<std::vector<TypeRule>> parse_types(std::string_view list) {
  std::vector<TypeRule> rules;
  for (const std::string& entry : split(list, ";")) {
    const std::size_t equals = entry.rfind('=');
    if (equals == std::string::npos || equals == 0) return std::nullopt;
    const std::optional<Element> element =
        element_named(lower_case(trimmed(std::string_view(entry).substr(equals + 1))));
    if (!element) return std::nullopt;
    rules.push_back({Labels(entry.substr(0, equals)), *element});
  }
  return rules;
}

}  // namespace kp::check
