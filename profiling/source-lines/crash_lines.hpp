#pragma once

#include "runtime/tool/run.hpp"
#include "site_book.hpp"

namespace kp {

/// Prints the user's line that crashed, and those where the open frames were made.
void print_lines_of_crash(const Run& run, SiteBook& book);

}  // namespace kp
