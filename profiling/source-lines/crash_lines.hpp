#pragma once

#include "runtime/tool/run.hpp"
#include "site_book.hpp"

namespace kp {

/// Prints where the open frames were made. Async-signal-safe: a copy of the process does the work,
/// and is given up if the crash has left it unable to. `book` is not changed in this process.
void print_lines_of_open_frames(const Run& run, SiteBook& book);

}  // namespace kp
