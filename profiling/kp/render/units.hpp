// Figures as people read them: three digits and a unit.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kp {

/// A figure, and how far it can be trusted.
struct Amount {
  enum class Basis : std::uint8_t { measured, estimated, unknown };

  double value = 0;
  Basis basis = Basis::measured;

  bool is_estimate() const { return basis != Basis::measured; }
  bool is_known() const { return basis != Basis::unknown; }
  /// Zero for a zero divisor.
  Amount over(double divisor) const { return {divisor > 0 ? value / divisor : 0, basis}; }
};

enum class Unit : std::uint8_t { time, share, count, bytes, rate, number, rank, clock };
/// The values of Unit::clock.
enum class Clock : std::uint8_t { host, device };

/// `~` marks an estimate, and `?` stands for what is unknown.
std::string text_of(const Amount& amount, Unit unit);
std::string_view name_of(Clock clock);

/// Such as `2, 5-7`; `ranks` are sorted.
std::string ranks_text(const std::vector<int>& ranks);
/// Such as `1 rank` or `4 ranks`.
std::string counted(std::size_t count, std::string_view noun);
/// Such as `SIGSEGV`.
std::string signal_text(int signal);

std::string time_text(double seconds);
std::string bytes_text(double bytes);
/// `12,345`; a mean over ranks may have a decimal.
std::string count_text(double count);
/// `share` is 1 for 100%.
std::string percent_text(double share);
std::string three_digits(double value);

}  // namespace kp
