// The user's own names for a run, such as its commit, and their form in a variable.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace kp {

using Tags = std::map<std::string, std::string>;

/// `NAME=VALUE`, without blanks round either. Nothing if it lacks a name or the `=`.
std::optional<std::pair<std::string, std::string>> parse_tag(std::string_view text);

/// Tags between commas, within which `%2C`, `%3B` and `%25` stand for `,`, `;` and `%`.
std::optional<Tags> parse_tag_list(std::string_view text);
std::string tag_list_of(const Tags& tags);

}  // namespace kp
