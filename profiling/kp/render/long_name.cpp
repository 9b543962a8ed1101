#include "render/long_name.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "render/names.hpp"
#include "runtime/base/text.hpp"

namespace kp {
namespace {

constexpr std::string_view kDots = "...";

bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }
bool is_capital(char byte) { return byte >= 'A' && byte <= 'Z'; }
bool is_letter_or_digit(char byte) {
  return is_capital(byte) || (byte >= 'a' && byte <= 'z') || is_digit(byte) ||
         static_cast<unsigned char>(byte) >= 0x80U;
}
bool is_in_word(char byte) { return is_letter_or_digit(byte) || byte == '_'; }

bool starts_syllable(char before, char byte) {
  return is_letter_or_digit(byte) &&
         (!is_letter_or_digit(before) || (is_capital(byte) && !is_capital(before)) ||
          is_digit(byte) != is_digit(before));
}

/// Each has the signs that follow it.
std::vector<std::string_view> syllables_of(std::string_view name) {
  std::vector<std::string_view> syllables;
  std::size_t start = 0;
  for (std::size_t at = 1; at <= name.size(); ++at) {
    if (at < name.size() && !starts_syllable(name[at - 1], name[at])) continue;
    syllables.push_back(name.substr(start, at - start));
    start = at;
  }
  return syllables;
}

std::string_view without_signs(std::string_view syllable) {
  while (!syllable.empty() && !is_letter_or_digit(syllable.back())) syllable.remove_suffix(1);
  return syllable;
}

bool starts_with_lambda(std::string_view text) {
  return starts_with(text, "<lambda") || starts_with(text, "{lambda") || starts_with(text, "$_");
}

/// Keeps a beginning and one later stretch, those that are worth most.
std::string cut_by_worth(std::string_view name, const std::vector<bool>& kept, std::size_t width,
                         const Syllables& others) {
  std::vector<std::size_t> bytes;  // Where each column starts.
  std::vector<double> worth_before{0};
  std::vector<bool> is_border;
  const auto length = static_cast<double>(width_of(name));
  std::map<std::string_view, int> times_seen;
  for (const std::string_view syllable : syllables_of(name)) {
    const double worth = others.worth_of(syllable) / ++times_seen[without_signs(syllable)];
    const auto start = static_cast<std::size_t>(syllable.data() - name.data());
    for (std::size_t at = start; at < start + syllable.size(); ++at) {
      if (width_of(name.substr(at, 1)) == 0) continue;
      // Other things being equal, a name is known by its ends, and more by its beginning.
      const double off_centre = static_cast<double>(bytes.size()) / length - 0.52;
      worth_before.push_back(worth_before.back() + (kept[at] ? 20 : worth) +
                             off_centre * off_centre);
      is_border.push_back(at == start);
      bytes.push_back(at);
    }
  }
  const std::size_t columns = bytes.size();
  bytes.push_back(name.size());

  struct Choice {
    std::size_t head, start, end;
    double worth;
  } best{0, 0, 0, -HUGE_VAL};
  const auto consider = [&](std::size_t head, std::size_t start, std::size_t end) {
    // Whole syllables read best. So does a name with its beginning, unless that is a mere stub.
    const double ease = (start == end || is_border[start] ? 2 : 0) + (is_border[head] ? 0.5 : 0) +
                        (head >= 4  ? 2
                         : head > 0 ? -2
                                    : 0);
    const double worth = worth_before[head] + worth_before[end] - worth_before[start] + ease;
    if (worth > best.worth) best = {head, start, end, worth};
  };
  const std::size_t room = width - kDots.size();
  for (std::size_t head = 0; head <= room; ++head) {
    consider(head, columns - (room - head), columns);
    if (head + kDots.size() >= room || !is_border[head]) continue;
    const std::size_t rest = room - head - kDots.size();
    for (std::size_t start = head + kDots.size() + 1; start + rest < columns; ++start)
      consider(head, start, start + rest);
  }
  const std::string result =
      formatted("{}...{}{}", name.substr(0, bytes[best.head]),
                name.substr(bytes[best.start], bytes[best.end] - bytes[best.start]),
                best.end < columns ? kDots : "");
  // A cut may fall beside dots that were there before.
  std::string tidy;
  for (const char byte : result) {
    if (byte != '.' || !ends_with(tidy, kDots)) tidy += byte;
  }
  return tidy;
}

}  // namespace

void Syllables::add(std::string_view name) {
  std::set<std::string_view> own;
  for (const std::string_view syllable : syllables_of(name)) own.insert(without_signs(syllable));
  for (const std::string_view syllable : own) ++names_with_[syllable];
}

double Syllables::worth_of(std::string_view syllable) const {
  const auto found = names_with_.find(without_signs(syllable));
  return found != names_with_.end() ? 1.0 / found->second : 1;
}

LongName::LongName(std::string_view text) : text_(text), bytes_(text.size()) {
  mark_template_arguments();
  if (!contains(text, "::")) return;
  mark_parameters();
  mark_scopes();
}

void LongName::keep_word_at(std::size_t byte) {
  // A word may be longer than all the room.
  const auto is_near = [&](std::size_t at, std::size_t edge, std::size_t reach) {
    return (is_in_word(text_[at]) && std::max(at, byte) - std::min(at, byte) <= reach) ||
           width_of(text_.substr(edge, 1)) == 0;
  };
  if (byte >= text_.size()) return;
  std::size_t start = byte;
  std::size_t end = byte + 1;
  while (start > 0 && is_near(start - 1, start, 7)) --start;
  while (end < text_.size() && is_near(end, end, 9)) ++end;
  for (std::size_t at = start; at < end; ++at) bytes_[at].is_kept = true;
}

std::string LongName::within(std::size_t width, const Syllables& others) const {
  std::string name;
  std::vector<bool> kept;
  for (int part = kParameters; part <= kCore; ++part) {
    name = without_parts_before(part, kept);
    if (width_of(name) <= width) return name;
  }
  return cut_by_worth(name, kept, std::max(width, kDots.size()), others);
}

void LongName::mark(std::size_t start, std::size_t end, int part, bool leaves_dots) {
  for (std::size_t at = start; at < end; ++at) {
    if (part < bytes_[at].part) bytes_[at] = {part, leaves_dots};
  }
}

void LongName::mark_template_arguments() {
  for (std::size_t open = 0; (open = text_.find('<', open)) < text_.size(); ++open) {
    if (open == 0 || !is_in_word(text_[open - 1])) continue;
    const std::size_t close = find_outside_brackets(text_, ">", open + 1);
    if (close == std::string_view::npos) return;
    int depth = 1;
    int argument = 0;
    for (std::size_t at = open + 1; at < close; ++at) {
      if (text_[at] == '>' || text_[at] == ')') --depth;
      // A comma and its blank stay with the argument before them.
      if (depth == 1 && text_[at - 1] == ' ' && text_[at - 2] == ',') ++argument;
      const int in_list = argument == 0 ? kFirstArgument : kLastScope - std::min(argument, 4);
      mark(at, at + 1, depth > 1 ? kLateArgument - std::min(depth - 1, 3) : in_list, true);
      if (text_[at] == '<' || text_[at] == '(') ++depth;
    }
    open = close;
  }
}

void LongName::mark_parameters() {
  for (std::size_t open = 1; (open = text_.find('(', open)) < text_.size(); ++open) {
    const std::size_t close = find_outside_brackets(text_, ")", open + 1);
    if (close == std::string_view::npos) return;
    const std::string_view before = text_.substr(0, open);
    if (starts_with(text_.substr(open), "(anonymous namespace)::")) {
      mark(open, close + 3, kParameters, false);
    } else if (ends_with(before, "<lambda") || ends_with(before, "{lambda")) {
      mark(open, close + 1, kParameters, false);
    } else if (is_in_word(before.back()) || before.back() == '>' || before.back() == ')') {
      mark(open + 1, close, kParameters, false);
      if (starts_with(text_.substr(close), ") const"))
        mark(close + 1, close + 7, kParameters, false);
    }
    open = close;
  }
}

void LongName::mark_scopes() {
  // Of `Functor/Tag`, the tag says which kernel it is.
  const std::size_t slash = find_outside_brackets(text_, "/ ", 0);
  const bool has_tag = slash != std::string_view::npos && text_[slash] == '/';
  if (has_tag) mark(0, slash + 1, kFirstArgument, true);
  std::vector<std::size_t> starts{0};  // Of the scope that is being read in each open bracket.
  for (std::size_t at = 0; at < text_.size(); ++at) {
    const char byte = text_[at];
    if (byte == '<' || byte == '(') {
      starts.push_back(at + 1);
    } else if ((byte == '>' || byte == ')') && starts.size() > 1) {
      starts.pop_back();
    } else if (text_.substr(at, 2) == "::") {
      const std::size_t start = std::exchange(starts.back(), ++at + 1);
      const std::string_view rest = text_.substr(at + 1);
      // A lambda or an operator has no name but that of its scope.
      if (starts_with_lambda(rest) || starts_with(rest, "operator")) continue;
      const std::string_view next =
          rest.substr(std::find_if_not(rest.begin(), rest.end(), is_in_word) - rest.begin());
      // That of a plain word, as in `Solver::step`, may say as much as the word.
      if (starts.size() > 1) {
        mark(start, at + 1, kInnerScope, false);
      } else if (has_tag || starts_with(next, "::")) {
        mark(start, at + 1, kOuterScope, false);
      } else if (starts_with(next, "<") || starts_with(next, "(")) {
        mark(start, at + 1, kLastScope, false);
      }
    } else if (!is_in_word(byte) && bytes_[at].part != kParameters) {
      starts.back() = at + 1;
    }
  }
}

std::string LongName::without_parts_before(int part, std::vector<bool>& kept) const {
  const auto stays = [&](const Byte& it) { return it.is_kept || it.part >= part; };
  std::string name;
  kept.clear();
  for (std::size_t at = 0, end = 0; at < text_.size(); at = end) {
    end = at + 1;
    if (stays(bytes_[at])) {
      name += text_[at];
    } else {
      while (end < text_.size() && !stays(bytes_[end])) ++end;
      bool has_dots = false;
      for (std::size_t gone = at; gone < end; ++gone)
        has_dots = has_dots || bytes_[gone].leaves_dots;
      // What is left of a list must not look like all of it.
      const auto is_rest_of_list = [&](std::size_t beside, std::size_t gone) {
        return beside < text_.size() && bytes_[beside].is_kept &&
               bytes_[beside].part == kParameters && bytes_[gone].part == kParameters;
      };
      if (has_dots || is_rest_of_list(at - 1, at) || is_rest_of_list(end, end - 1))
        name += end - at > kDots.size() ? kDots : text_.substr(at, end - at);
    }
    kept.resize(name.size(), bytes_[at].is_kept);
  }
  return name;
}

}  // namespace kp
