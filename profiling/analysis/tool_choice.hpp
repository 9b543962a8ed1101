// The environment that `kp run` gives the program.
#pragma once

#include "catalogue.hpp"
#include "commands.hpp"

namespace kp {

/// Sets the list of libraries and our defaults. Throws std::runtime_error for a bad tool or
/// setting.
void choose_tools(const RunOptions& options, const Catalogue& catalogue);

void warn_of_misspelt_variables(const Catalogue& catalogue);

}  // namespace kp
