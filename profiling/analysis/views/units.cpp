#include "views/units.hpp"

#include <array>
#include <cmath>

#include "runtime/base/text.hpp"

namespace kp {

std::string three_digits(double value) {
  const double size = std::abs(value);
  return formatted("{:.{}f}", value, size < 9.995 ? 2 : size < 99.95 ? 1 : 0);
}

std::string time_text(double seconds) {
  if (seconds == 0) return "0 s";
  if (seconds < 999.5e-9) return formatted("{:.0f} ns", seconds * 1e9);
  if (seconds < 999.5e-6) return three_digits(seconds * 1e6) + " us";
  if (seconds < 999.5e-3) return three_digits(seconds * 1e3) + " ms";
  if (seconds < 600) return three_digits(seconds) + " s";
  return seconds < 7200 ? three_digits(seconds / 60) + " min" : three_digits(seconds / 3600) + " h";
}

std::string bytes_text(double bytes) {
  constexpr std::array<const char*, 6> kUnits{" B", " KiB", " MiB", " GiB", " TiB", " PiB"};
  std::size_t unit = 0;
  for (; std::abs(bytes) >= 1024 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  return (unit == 0 ? formatted("{:.0f}", bytes) : three_digits(bytes)) + kUnits.at(unit);
}

std::string count_text(double count) {
  if (count < 100 && count != std::floor(count)) return formatted("{:.1f}", count);
  std::string digits = formatted("{:.0f}", count);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string percent_text(double share) { return formatted("{:.1f}%", 100 * share); }

}  // namespace kp
