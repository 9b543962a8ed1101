// Figures as people read them: three digits and a unit.
#pragma once

#include <string>
#include <vector>

#include "figures/amount.hpp"

namespace kp {

/// `~` marks an estimate, and `?` stands for what is unknown.
std::string text_of(const Amount& amount, Unit unit);

/// Such as `2, 5-7`; `ranks` are sorted.
std::string ranks_text(const std::vector<int>& ranks);
/// Such as `rank 2` or `ranks 2, 5-7`.
std::string ranks_named(const std::vector<int>& ranks);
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
