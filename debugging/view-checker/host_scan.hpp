// The loops that read a View on the CPU.
#pragma once

#include "memory.hpp"

namespace kp::check {

/// Does what `scan` asks for its words from `first` up to `last`, and adds to its results.
void scan_words(Scan& scan, std::uint64_t first, std::uint64_t last);

}  // namespace kp::check
