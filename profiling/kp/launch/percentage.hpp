#pragma once

#include <stdexcept>

#include "runtime/base/text.hpp"
#include "runtime/io/settings.hpp"

namespace kp {

/// The value of `option`: 10 for `10%`. Throws if it is none, or could be meant as a fraction.
inline double percentage_in(std::string_view option, const std::string& text) {
  constexpr Setting kPercentage{"", Setting::Type::percent, "", ""};
  const std::optional<double> percent = kPercentage.read(trimmed(text));
  if (!percent || *percent < 0) {
    throw std::runtime_error(formatted("{} is {}, but it takes a percentage such as 10% or 2.5%",
                                       option, in_quotes(text)));
  }
  if (*percent > 0 && *percent < 1 && !contains(text, "%")) {
    throw std::runtime_error(formatted("{0} {1} may mean {1}% or {2:g}%; write the one you mean",
                                       option, *percent, *percent * 100));
  }
  return *percent;
}

}  // namespace kp
