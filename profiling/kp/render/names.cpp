#include "render/names.hpp"

#include <algorithm>
#include <locale>
#include <map>
#include <set>

#include "render/long_name.hpp"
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

/// What Kokkos calls its kernel for a View is mostly the same words.
std::string brief_label(const std::string& label, std::size_t width) {
  for (const char* step : {"initialization", "destruction"}) {
    const std::optional<std::string_view> view = view_of_kernel(label, step);
    if (!view) continue;
    const std::string name = formatted("{} [{}]", step, *view);
    return width_of(name) <= width ? name : formatted("{:.4}. [{}]", step, *view);
  }
  return label;
}

struct Fitted {
  std::string label;
  std::size_t width;
  std::vector<std::size_t> partings = {};  ///< Where it parts from labels that it would look like.
  std::string name = {};

  void shorten(const Syllables& others) {
    name = label;
    if (width_of(label) <= width) return;
    const std::string text = partings.empty() ? brief_label(label, width) : label;
    LongName parts(text);
    for (const std::size_t parting : partings) parts.keep_word_at(parting);
    name = parts.within(width, others);
  }
};

/// Those that have one name, by their labels, where these are several.
using Lookalikes = std::map<std::string_view, std::vector<Fitted*>>;

std::vector<Lookalikes> lookalikes_in(std::vector<Fitted>& all) {
  std::map<std::string_view, Lookalikes> by_name;
  for (Fitted& it : all) by_name[it.name][it.label].push_back(&it);
  std::vector<Lookalikes> groups;
  for (auto& [name, group] : by_name) {
    if (group.size() > 1) groups.push_back(std::move(group));
  }
  return groups;
}

void tell_apart(const Lookalikes& group, const Syllables& others) {
  const std::string_view first = group.begin()->first;
  const std::string_view last = group.rbegin()->first;
  const auto parting = static_cast<std::size_t>(
      std::mismatch(first.begin(), first.end(), last.begin(), last.end()).first - first.begin());
  for (const auto& [label, alike] : group) {
    for (Fitted* it : alike) {
      it->partings.push_back(parting);
      it->shorten(others);
    }
  }
}

void number(const Lookalikes& group) {
  int count = 0;
  for (const auto& [label, alike] : group) {
    if (++count == 1) continue;
    const std::string mark = formatted(" #{}", count);
    for (Fitted* it : alike) it->name = first_columns(it->name, it->width - mark.size()) + mark;
  }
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

std::string label_text(const std::string& label) { return label.empty() ? "(no label)" : label; }

std::string text_of(const Tags& tags) {
  std::string text;
  for (const auto& [name, value] : tags)
    append(text, "{}{}={}", text.empty() ? "" : ", ", name, value);
  return text;
}

std::size_t width_of(std::string_view text) {
  return static_cast<std::size_t>(std::count_if(text.begin(), text.end(), starts_character));
}

std::string shortened(std::string_view label, std::size_t width) {
  Fitted it{printable(label), width};
  it.shorten({});
  return it.name;
}

std::vector<std::string> shortened_apart(const std::vector<std::string>& labels,
                                         std::size_t width) {
  return shortened_apart(labels, std::vector<std::size_t>(labels.size(), width));
}

std::vector<std::string> shortened_apart(const std::vector<std::string>& labels,
                                         const std::vector<std::size_t>& widths) {
  std::vector<Fitted> all;
  all.reserve(labels.size());
  for (std::size_t i = 0; i < labels.size(); ++i) all.push_back({printable(labels[i]), widths[i]});
  Syllables syllables;
  std::set<std::string_view> seen;
  for (const Fitted& it : all) {
    if (seen.insert(it.label).second) syllables.add(it.label);
  }
  for (Fitted& it : all) it.shorten(syllables);
  constexpr int kMostPartings = 4;  // There is no room for more words.
  std::vector<Lookalikes> groups = lookalikes_in(all);
  for (int round = 0; round < kMostPartings && !groups.empty(); ++round) {
    for (const Lookalikes& group : groups) tell_apart(group, syllables);
    groups = lookalikes_in(all);
  }
  for (const Lookalikes& group : groups) number(group);
  std::vector<std::string> names;
  names.reserve(all.size());
  for (Fitted& it : all) names.push_back(std::move(it.name));
  return names;
}

}  // namespace kp
