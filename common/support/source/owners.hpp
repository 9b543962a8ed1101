// Tells the user's code from that of Kokkos, the system and the tools, by names alone.
#pragma once

#include <string>
#include <string_view>

#include "formats/profile/code.hpp"

namespace kp {

Owner owner_of_binary(std::string_view path);
Owner owner_of_source_file(std::string_view path);
/// `symbol` is mangled.
Owner owner_of_symbol(std::string_view symbol);
bool is_openmp_runtime(std::string_view path);
/// For a function that is not the user's. Unknown where that of its caller goes for it too.
Role role_of_source_file(std::string_view path);
/// For one with no lines. `function` is as `function_named_by` gives it.
Role role_of_function(std::string_view function);

/// Demangled, and without types, arguments or the marks of a compiler's clones.
std::string function_named_by(std::string_view symbol);
/// `step` for `app::Solver::step`, which is all that an inlined function is called.
std::string_view without_scopes(std::string_view function);

}  // namespace kp
