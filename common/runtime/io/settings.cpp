#include "runtime/io/settings.hpp"

#include <algorithm>

namespace kp {
namespace {

bool is_flag(std::string_view word) { return starts_with(word, "--"); }

std::string_view flag_name(std::string_view word) { return word.substr(0, word.find('=')); }

}  // namespace

std::optional<std::string> Settings::stray_argument(const SettingList& known) const {
  auto bare_words = std::count_if(known.begin(), known.end(),
                                  [](const Setting* setting) { return setting->positional; });
  for (const std::string& word : arguments_) {
    const auto takes_it = [&](const Setting* setting) {
      return setting->flag() == flag_name(word);
    };
    if (is_flag(word) ? std::none_of(known.begin(), known.end(), takes_it) : bare_words-- <= 0) {
      return word;
    }
  }
  return std::nullopt;
}

std::optional<Settings::Given> Settings::given(const Setting& setting) const {
  const std::string flag = setting.flag();
  const bool is_switch = setting.type == Setting::Type::flag;
  for (auto word = arguments_.rbegin(); word != arguments_.rend(); ++word) {
    if (*word == flag) return Given{flag, is_switch ? "1" : ""};
    if (flag_name(*word) == flag) return Given{flag, word->substr(flag.size() + 1)};
  }
  const auto bare = std::find_if_not(arguments_.begin(), arguments_.end(), is_flag);
  if (setting.positional && bare != arguments_.end()) {
    return Given{"the tool argument for " + flag, *bare};
  }
  if (auto value = setting.from_environment()) return Given{setting.variable, std::move(*value)};
  return std::nullopt;
}

std::string Settings::text(const Setting& setting) const {
  const std::optional<Given> found = given(setting);
  if (!found) return setting.fallback;
  if (setting.type == Setting::Type::presence) return "1";
  if (!found->value.empty() && setting.accepts(found->value)) return found->value;

  std::string instead = setting.fallback;
  if (setting.type == Setting::Type::percent) {
    if (const auto number = setting.read(found->value)) {
      instead = formatted("{}", std::clamp(*number, setting.least, setting.most));
    }
  }
  warnings_.warn(setting.variable, "{} is {}, but it takes {}; {}.", found->source,
                 in_quotes(found->value), setting.accepted(),
                 instead.empty() ? "ignoring it" : "using " + instead);
  return instead;
}

std::optional<double> Settings::number(const Setting& setting) const {
  return setting.read(text(setting));
}

}  // namespace kp
