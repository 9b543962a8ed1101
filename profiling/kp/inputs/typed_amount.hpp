// Amounts as people type them: `2GiB`, `1.5 min`, `1h30m`, `10k`, `1,000`.
#pragma once

#include <string_view>

#include "runtime/base/measure.hpp"

namespace kp {

/// In seconds, bytes and so on. Throws std::runtime_error with a clause that says what is wrong.
double amount_in(std::string_view text, Unit unit);

}  // namespace kp
