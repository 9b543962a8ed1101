#include "runtime/base/tags.hpp"

#include "runtime/base/text.hpp"

namespace kp {

std::optional<std::pair<std::string, std::string>> parse_tag(std::string_view text) {
  const std::size_t equals = text.find('=');
  const std::string_view name = trimmed(text.substr(0, equals));
  if (equals == std::string_view::npos || name.empty()) return std::nullopt;
  return std::pair{std::string(name), std::string(trimmed(text.substr(equals + 1)))};
}

std::optional<Tags> parse_tag_list(std::string_view text) {
  Tags tags;
  for (const std::string& piece : split(text, ",")) {
    const auto tag =
        parse_tag(replace_all(replace_all(replace_all(piece, "%2C", ","), "%3B", ";"), "%25", "%"));
    if (!tag) return std::nullopt;
    tags[tag->first] = tag->second;
  }
  return tags;
}

// A semicolon would part the list of variables that Open MPI passes to other nodes. The last comma
// keeps a closing quote from being taken for a job script's.
std::string tag_list_of(const Tags& tags) {
  std::string list;
  for (const auto& [name, value] : tags) {
    const std::string tag = formatted("{}={}", name, value);
    list += replace_all(replace_all(replace_all(tag, "%", "%25"), ",", "%2C"), ";", "%3B") + ',';
  }
  return list;
}

}  // namespace kp
