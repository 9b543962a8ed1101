#include "render/units.hpp"

#include <array>
#include <cmath>
#include <csignal>

#include "runtime/base/signal_name.hpp"
#include "runtime/base/text.hpp"

namespace kp {

std::string text_of(const Amount& amount, Unit unit) {
  if (!amount.is_known()) return "?";
  const std::string mark = amount.is_estimate() ? "~" : "";
  switch (unit) {
    case Unit::time:
      return mark + time_text(amount.value);
    case Unit::share:
      return mark + percent_text(amount.value);
    case Unit::count:
      return mark + count_text(amount.value);
    case Unit::bytes:
      return mark + bytes_text(amount.value);
    case Unit::rate:
      return mark + bytes_text(amount.value) + "/s";
    case Unit::energy:
      return mark + three_digits(amount.value) + " J";
    case Unit::power:
      return mark + three_digits(amount.value) + " W";
    case Unit::number:
      break;
  }
  const bool is_tiny = amount.value != 0 && std::abs(amount.value) < 0.01;
  return mark + (is_tiny ? formatted("{:.2e}", amount.value) : three_digits(amount.value));
}

std::string ranks_text(const std::vector<int>& ranks) {
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < ranks.size(); first = ++last) {
    while (last + 1 < ranks.size() && ranks[last + 1] - 1 <= ranks[last]) ++last;
    ranges.push_back(ranks[first] == ranks[last] ? std::to_string(ranks[first])
                                                 : formatted("{}-{}", ranks[first], ranks[last]));
  }
  return joined(ranges, ", ");
}

std::string ranks_named(const std::vector<int>& ranks) {
  return (ranks.size() > 1 ? "ranks " : "rank ") + ranks_text(ranks);
}

std::string counted(std::size_t count, std::string_view noun) {
  return formatted("{} {}{}", count_text(static_cast<double>(count)), noun, count == 1 ? "" : "s");
}

std::string signal_text(int signal) {
  const std::string_view name = signal_name(signal);
  return name.empty() ? formatted("signal {}", signal) : std::string(name);
}

std::string three_digits(double value) {
  const double size = std::abs(value);
  return formatted("{:.{}f}", value, size < 9.995 ? 2 : size < 99.95 ? 1 : 0);
}

std::string time_text(double seconds) {
  const double size = std::abs(seconds);
  if (size == 0) return "0 s";
  if (size < 999.5e-9) return formatted("{:.0f} ns", seconds * 1e9);
  if (size < 999.5e-6) return three_digits(seconds * 1e6) + " us";
  if (size < 999.5e-3) return three_digits(seconds * 1e3) + " ms";
  if (size < 600) return three_digits(seconds) + " s";
  return size < 7200 ? three_digits(seconds / 60) + " min" : three_digits(seconds / 3600) + " h";
}

std::string bytes_text(double bytes) {
  constexpr std::array<const char*, 6> kUnits{" B", " KiB", " MiB", " GiB", " TiB", " PiB"};
  std::size_t unit = 0;
  for (; std::abs(bytes) >= 1024 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  return (unit == 0 ? formatted("{:.0f}", bytes) : three_digits(bytes)) + kUnits.at(unit);
}

std::string count_text(double count) {
  if (std::abs(count) < 100 && count != std::floor(count)) return formatted("{:.1f}", count);
  std::string digits = formatted("{:.0f}", std::abs(count));
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return count < 0 ? '-' + digits : digits;
}

std::string percent_text(double share) { return formatted("{:.1f}%", 100 * share); }

}  // namespace kp
