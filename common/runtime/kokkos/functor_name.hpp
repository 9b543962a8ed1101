// The part of an unlabelled kernel's name that its author wrote.
#pragma once

#include <string>
#include <string_view>

namespace kp {

/// A kernel's name without the wrappers that Kokkos puts round the functor of a reduction, and nvcc
/// round a lambda.
std::string functor_name(std::string_view label);

/// The first of `letters` from `start` on that is in no bracket opened since.
std::size_t find_outside_brackets(std::string_view name, std::string_view letters,
                                  std::size_t start);

}  // namespace kp
