#include "inputs/typed_amount.hpp"

#include <algorithm>
#include <cmath>

#include "inputs/problems.hpp"

namespace kp {
namespace {

constexpr std::string_view kDigits = "0123456789";

constexpr std::array<std::string_view, kUnitNames.size()> kExamplesByUnit{
    "a number such as 2.5 or 1e9",
    "a time such as 30s, 500ms or 1h30m",
    "a share such as 50%",
    "a count such as 1000 or 10k",
    "a size such as 2GiB or 500MB",
    "a rate such as 10GB/s",
    "an energy such as 500J or 2kWh",
    "a power such as 300W"};

struct Spellings {
  std::string_view words;
  double factor;
};

template <std::size_t Count>
std::optional<double> factor_among(const std::array<Spellings, Count>& all, std::string_view word) {
  for (const Spellings& it : all) {
    if (contains(formatted(" {} ", it.words), formatted(" {} ", word))) return it.factor;
  }
  return std::nullopt;
}

std::optional<double> seconds_in(std::string_view word) {
  constexpr std::array<Spellings, 7> kTimes{{{"ns nsec nanosecond", 1e-9},
                                             {"us µs μs usec microsecond", 1e-6},
                                             {"ms msec millisecond", 1e-3},
                                             {"s sec second", 1},
                                             {"m min minute", 60},
                                             {"h hr hour", 3600},
                                             {"d day", 86400}}};
  if (word.size() > 2 && word.back() == 's' &&
      factor_among(kTimes, word.substr(0, word.size() - 1)))
    word.remove_suffix(1);
  return factor_among(kTimes, word);
}

/// A bare `G` is 1024^3, as in Slurm, and `GB` is 1000^3.
std::optional<double> bytes_in(std::string word) {
  for (const char* spelt_out : {"bytes", "byte"}) word = replace_all(word, spelt_out, "b");
  if (word == "b") return 1;
  constexpr std::array<std::string_view, 5> kDecimal{"kilo", "mega", "giga", "tera", "peta"};
  constexpr std::array<std::string_view, 5> kBinary{"kibi", "mebi", "gibi", "tebi", "pebi"};
  for (std::size_t i = 0; i < kDecimal.size(); ++i) {
    const std::string decimal = formatted("{}b {}b", kDecimal.at(i)[0], kDecimal.at(i));
    const std::string binary = formatted("{0} {0}i {0}ib {1}b", kBinary.at(i)[0], kBinary.at(i));
    const auto power = static_cast<double>(i + 1);
    if (const auto factor = factor_among<2>(
            {{{decimal, std::pow(1000, power)}, {binary, std::pow(1024, power)}}}, word))
      return factor;
  }
  return std::nullopt;
}

/// Of `word` if it is `base` with a prefix. Only its case tells `m` from `M`.
std::optional<double> prefixed(std::string_view word, std::string_view base) {
  if (!ends_with(lower_case(word), base)) return std::nullopt;
  word.remove_suffix(base.size());
  constexpr std::array<Spellings, 5> kPrefixes{
      {{"m", 1e-3}, {"k K", 1e3}, {"M", 1e6}, {"g G", 1e9}, {"t T", 1e12}}};
  return word.empty() ? 1 : factor_among(kPrefixes, word);
}

std::optional<double> factor_of(std::string_view word, Unit unit) {
  if (word.empty()) return 1;
  const std::string lower = lower_case(word);
  switch (unit) {
    case Unit::time:
      return seconds_in(lower);
    case Unit::bytes:
      return bytes_in(lower);
    case Unit::rate:
      return bytes_in(ends_with(lower, "/s") ? lower.substr(0, lower.size() - 2) : lower);
    case Unit::share:
      return factor_among<1>({{{"% percent", 0.01}}}, lower);
    case Unit::energy:
      if (const auto hours = prefixed(word, "wh")) return *hours * 3600;
      return prefixed(replace_all(replace_all(word, "joules", "J"), "joule", "J"), "j");
    case Unit::power:
      return prefixed(replace_all(replace_all(word, "watts", "W"), "watt", "W"), "w");
    case Unit::count:
      if (lower == "m") return 1e6;  // There are no thousandths of a call.
      break;
    case Unit::number:
      break;
  }
  return prefixed(word, "");
}

/// Whether `mark` parts `digits` into thousands, as in `12,345,678`.
bool groups_thousands(std::string_view digits, char mark) {
  const std::size_t first = digits.find(mark);
  if (first == 0 || first > 3 || digits[0] == '0' || (digits.size() - first) % 4 != 0) return false;
  for (std::size_t at = 0; at < digits.size(); ++at) {
    const bool wants_mark = at % 4 == first;
    if (wants_mark ? digits[at] != mark : !contains(kDigits, digits.substr(at, 1))) return false;
  }
  return true;
}

/// With a point or a comma for its decimals, and the other between its thousands. `1,500` could be
/// either; where it `is_whole`, that is `1.500`, and `kp` itself prints the comma.
std::optional<double> number_in(std::string digits, bool is_whole) {
  for (const char* spacer : {"_", "'", " "}) digits = replace_all(digits, spacer, "");
  const std::size_t last = digits.find_last_of(".,");
  if (last == std::string::npos) return parse_number(digits);
  const char mark = digits[last];
  if (groups_thousands(digits, mark)) {
    const std::string plain = replace_all(digits, {&mark, 1}, "");
    if (digits.find(mark) != last || (is_whole && mark == ',')) return parse_number(plain);
    if (is_whole || mark == ',') {
      fail("{} may mean {} or {:g}; write the one you mean", digits, plain,
           parse_number(replace_all(digits, ",", ".")).value_or(0));
    }
  }
  const char other = mark == ',' ? '.' : ',';
  std::string whole = digits.substr(0, last);
  if (groups_thousands(whole, other)) whole = replace_all(whole, {&other, 1}, "");
  return parse_number(whole + '.' + digits.substr(last + 1));
}

/// Takes a number and the word after it from the start of `text`.
std::optional<double> take_term(std::string_view& text, Unit unit) {
  std::size_t end = std::min(text.find_first_not_of("0123456789.,_' "), text.size());
  if (end < text.size() && contains("eE", text.substr(end, 1))) {
    const std::size_t exponent = text.find_first_not_of("+-", end + 1);
    if (exponent != std::string_view::npos && contains(kDigits, text.substr(exponent, 1)))
      end = std::min(text.find_first_not_of(kDigits, exponent), text.size());
  }
  const std::size_t next = std::min(text.find_first_of(kDigits, end), text.size());
  const std::string digits = lower_case(text.substr(0, end));
  const std::string_view word = trimmed(text.substr(end, next - end));
  text.remove_prefix(next);
  const std::optional<double> factor = factor_of(word, unit);
  const bool is_whole = factor == 1.0 && (unit == Unit::count || unit == Unit::bytes);
  const std::optional<double> number = factor ? number_in(digits, is_whole) : std::nullopt;
  if (!number) return std::nullopt;
  if (unit == Unit::share && word.empty() && *number > 1)
    fail("a share is at most 1, unless it has a %");
  return *number * *factor;
}

/// As a batch system's `h:mm:ss`.
std::optional<double> clock_time_in(std::string_view text) {
  const std::vector<std::string> fields = split(text, ":");
  if (fields.size() == 2)
    fail("{} may mean hours or minutes; write h:mm:ss, or the units", printable(text));
  double seconds = 0;
  for (const std::string& field : fields) {
    const std::optional<double> number = parse_number(field);
    if (!number || *number < 0 || fields.size() != 3) return std::nullopt;
    seconds = 60 * seconds + *number;
  }
  return fields.empty() ? std::nullopt : std::optional(seconds);
}

std::optional<double> sum_of_terms(std::string_view text, Unit unit) {
  std::optional<double> sum = take_term(text, unit);
  // Only a time has several, and the last of those needs its unit: `1h30` is no 3,630 s.
  if (!text.empty() && (unit != Unit::time || contains(kDigits, text.substr(text.size() - 1))))
    return std::nullopt;
  while (sum && !text.empty()) {
    const std::optional<double> more = take_term(text, unit);
    sum = more ? std::optional(*sum + *more) : std::nullopt;
  }
  return sum;
}

}  // namespace

double amount_in(std::string_view text, Unit unit) {
  const std::string typed(trimmed(replace_all(replace_all(text, "\u00a0", " "), "\u202f", " ")));
  const std::optional<double> amount =
      unit == Unit::time && contains(typed, ":") ? clock_time_in(typed) : sum_of_terms(typed, unit);
  if (!amount || !std::isfinite(*amount))
    fail("it takes {}", kExamplesByUnit.at(static_cast<std::size_t>(unit)));
  return *amount;
}

}  // namespace kp
