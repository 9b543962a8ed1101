#include "render/names.hpp"

#include <algorithm>
#include <locale>
#include <map>

#include "runtime/base/text.hpp"
#include "runtime/kokkos/names.hpp"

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

/// `Collide/Tag<1>` for `app::Collide/app::Tag<1>`.
std::string without_namespaces(std::string_view name) {
  std::string kept;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const auto is_in_word = [&] {
      return !kept.empty() &&
             (kept.back() == '_' || std::isalnum(kept.back(), std::locale::classic()));
    };
    // A lambda has no name but that of the function round it.
    if (name.substr(at, 2) != "::" || !is_in_word() || name.substr(at + 2, 1) == "<") {
      kept += name[at];
      continue;
    }
    while (is_in_word()) kept.pop_back();
    ++at;
  }
  return kept;
}

/// Labels that would read alike, sorted, and what is shown of them so far.
struct Lookalikes {
  std::vector<const std::string*> labels;
  std::string shown;
};

/// Names each by the word in which they part. Returns those that are alike in that word too.
std::vector<Lookalikes> tell_apart(const Lookalikes& group, std::size_t width,
                                   std::map<std::string, std::string>& names) {
  constexpr std::string_view kBreaks = "<>,: ";
  const std::string& first = *group.labels.front();
  const std::string& last = *group.labels.back();
  const auto parting = static_cast<std::size_t>(
      std::mismatch(first.begin(), first.end(), last.begin(), last.end()).first - first.begin());
  std::size_t start = parting;
  while (start > 0 && !contains(kBreaks, {&first[start - 1], 1}) &&
         (parting - start < 12 || !starts_character(first[start])))
    --start;

  std::map<std::string, Lookalikes> by_word;
  for (const std::string* label : group.labels) {
    const std::string name = group.shown + "..." + label->substr(start);
    names[*label] = width_of(name) <= width ? name : first_columns(name, width - 3) + "...";
    const std::string word =
        label->substr(start, label->find_first_of(kBreaks, parting + 1) - start);
    by_word[word].labels.push_back(label);
    by_word[word].shown = group.shown + "..." + word;
  }
  std::vector<Lookalikes> left;
  for (auto& [word, alike] : by_word) {
    if (alike.labels.size() > 1 && width_of(alike.shown) + 8 < width)
      left.push_back(std::move(alike));
  }
  return left;
}

std::map<std::string, Lookalikes> by_name(const std::map<std::string, std::string>& names) {
  std::map<std::string, Lookalikes> groups;
  for (const auto& [label, name] : names) groups[name].labels.push_back(&label);
  return groups;
}

}  // namespace

std::string shell_word(const std::string& word) {
  const auto is_plain = [](char letter) {
    return std::isalnum(letter, std::locale::classic()) || contains("/._-", {&letter, 1});
  };
  if (std::all_of(word.begin(), word.end(), is_plain)) return word;
  return formatted("'{}'", replace_all(word, "'", R"('\'')"));
}

std::string shell_line(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words)
    text += (text.empty() ? "" : " ") + shell_word(printable(word));
  return text;
}

std::size_t width_of(std::string_view text) {
  return static_cast<std::size_t>(std::count_if(text.begin(), text.end(), starts_character));
}

std::string shortened(std::string_view label, std::size_t width) {
  std::string name = printable(label);
  if (width_of(name) <= width) return name;
  for (const char* step : {"initialization", "destruction"}) {
    if (const auto view = view_of_kernel(label, step))
      name = formatted("{} [{}]", step, printable(*view));
    if (width_of(name) > width && view_of_kernel(label, step))
      name.replace(4, name.find(' ') - 4, ".");
  }
  const bool has_tag = contains(name, "::") && !contains(name, " / ") &&
                       find_outside_brackets(name, "/", 0) != std::string::npos;
  if (has_tag) name = without_namespaces(name);
  for (int levels = 3; levels >= 1 && width_of(name) > width; --levels)
    name = to_depth(name, levels);
  if (width_of(name) <= width) return name;
  // For a wrapper round a functor, all that tells it apart is in its arguments.
  if (ends_with(name, ">") && !has_tag) return first_columns(name, width - 3) + "...";
  const std::size_t tail = (width - 3) / 2;
  return first_columns(name, width - 3 - tail) + "..." + last_columns(name, tail);
}

std::vector<std::string> shortened_apart(const std::vector<std::string>& labels,
                                         std::size_t width) {
  std::map<std::string, std::string> names;
  for (const std::string& label : labels) names[printable(label)] = shortened(label, width);
  std::vector<Lookalikes> pending;
  for (auto& [name, group] : by_name(names)) {
    if (group.labels.size() > 1)
      pending.push_back({std::move(group.labels), first_columns(name, width / 3)});
  }
  while (!pending.empty()) {
    std::vector<Lookalikes> left = tell_apart(pending.back(), width, names);
    pending.pop_back();
    std::move(left.begin(), left.end(), std::back_inserter(pending));
  }
  for (const auto& [name, group] : by_name(names)) {
    for (std::size_t i = 1; i < group.labels.size(); ++i) {
      const std::string number = formatted(" #{}", i + 1);
      names[*group.labels[i]] = first_columns(name, width - number.size()) + number;
    }
  }
  std::vector<std::string> result;
  result.reserve(labels.size());
  for (const std::string& label : labels) result.push_back(names[printable(label)]);
  return result;
}

}  // namespace kp
