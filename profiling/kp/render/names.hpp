// Labels as a reader wants them. Whatever is shortened is also made printable.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/kokkos/functor_name.hpp"

namespace kp {

/// Whether a fence has one of the labels that Kokkos gives those it makes for its own ends.
bool is_kokkoss_own_fence(std::string_view label);

/// The View that a kernel of Kokkos's own initialises or destroys; `step` says which.
std::optional<std::string_view> view_of_kernel(std::string_view label, std::string_view step);

/// The columns that UTF-8 text takes, counting one for each character.
std::size_t width_of(std::string_view text);

/// Drops inner template arguments, the innermost first, and then cuts.
std::string shortened(std::string_view label, std::size_t width);

/// The same, but labels that differ still do.
std::vector<std::string> shortened_apart(const std::vector<std::string>& labels, std::size_t width);

}  // namespace kp
