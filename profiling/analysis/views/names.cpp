#include "views/names.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "runtime/base/text.hpp"

namespace kp {
namespace {

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) != 0x80U; }

std::string first_columns(std::string_view text, std::size_t count) {
  std::size_t end = 0;
  while (end < text.size() && (!starts_character(text[end]) || count-- > 0)) ++end;
  return std::string(text.substr(0, end));
}

std::string last_columns(std::string_view text, std::size_t count) {
  return std::string(text.substr(first_columns(text, width_of(text) - count).size()));
}

/// Replaces what lies more than `levels` deep in angle brackets by dots.
std::string to_depth(std::string_view name, int levels) {
  std::string kept;
  int depth = 0;
  for (const char letter : name) {
    if (letter == '>' && depth > 0) --depth;
    if (depth <= levels) kept += letter;
    if (letter == '<' && ++depth == levels + 1) kept += "...";
  }
  return depth == 0 ? kept : std::string(name);
}

/// Shows the start of `name`, and the word in which it parts from `other`.
std::string round_difference(const std::string& name, const std::string& other, std::size_t width) {
  auto at = std::mismatch(name.begin(), name.end(), other.begin(), other.end()).first;
  for (int back = 0; at != name.begin() && (back < 12 || !starts_character(*at)); ++back, --at) {
    if (contains("<,: ", {&at[-1], 1})) break;
  }
  const std::string start = first_columns(name, width / 2 - 3) + "...";
  const std::string rest(at, name.end());
  const std::size_t room = width - width_of(start);
  return start + (width_of(rest) <= room ? rest : first_columns(rest, room - 3) + "...");
}

}  // namespace

std::size_t width_of(std::string_view text) {
  return static_cast<std::size_t>(std::count_if(text.begin(), text.end(), starts_character));
}

std::string shortened(std::string_view label, std::size_t width) {
  std::string name = printable(label);
  for (int levels = 3; levels >= 1 && width_of(name) > width; --levels)
    name = to_depth(name, levels);
  if (width_of(name) <= width) return name;
  // For a wrapper round a functor, all that tells it apart is in its arguments.
  if (ends_with(name, ">")) return first_columns(name, width - 3) + "...";
  const std::size_t tail = (width - 3) / 2;
  return first_columns(name, width - 3 - tail) + "..." + last_columns(name, tail);
}

std::vector<std::string> shortened_apart(const std::vector<std::string>& labels,
                                         std::size_t width) {
  std::map<std::string, std::set<std::string>> sharers;
  for (const std::string& label : labels) sharers[shortened(label, width)].insert(printable(label));

  std::map<std::string, std::string> names;
  std::map<std::string, int> uses;
  for (const auto& [plain, group] : sharers) {
    for (const std::string& label : group) {
      const std::string& other = label == *group.begin() ? *group.rbegin() : *group.begin();
      std::string name =
          group.size() == 1 || label == plain ? plain : round_difference(label, other, width);
      if (const int use = ++uses[name]; use > 1) {
        const std::string number = formatted(" #{}", use);
        name = first_columns(name, width - number.size()).append(number);
      }
      names[label] = name;
    }
  }
  std::vector<std::string> result;
  result.reserve(labels.size());
  for (const std::string& label : labels) result.push_back(names[printable(label)]);
  return result;
}

}  // namespace kp
