// Makes labels fit a terminal. Whatever comes out is printable.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kp {

/// The columns that UTF-8 text takes, counting one for each character.
std::size_t width_of(std::string_view text);

/// Drops inner template arguments, the innermost first, and then cuts.
std::string shortened(std::string_view label, std::size_t width);

/// The same, but labels that differ still do.
std::vector<std::string> shortened_apart(const std::vector<std::string>& labels, std::size_t width);

}  // namespace kp
