// Figures as people read them: three digits and a unit.
#pragma once

#include <string>

namespace kp {

std::string time_text(double seconds);
std::string bytes_text(double bytes);
/// `12,345`; a mean over ranks may have a decimal.
std::string count_text(double count);
/// `share` is 1 for 100%.
std::string percent_text(double share);
std::string three_digits(double value);

}  // namespace kp
