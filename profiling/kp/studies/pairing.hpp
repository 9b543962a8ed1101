// Which programs are runs of the same thing, within a side of a diff and across its two sides.
#pragma once

#include <vector>

#include "inputs/program.hpp"

namespace kp {

/// One program, as each of several runs had it.
using Repeats = std::vector<Program>;

/// `runs` holds each run's programs, in order. Programs repeat each other if they have the same
/// executable's name, arguments and ranks, and came as often before in their runs.
std::vector<Repeats> sort_into_repeats(std::vector<std::vector<Program>> runs);

/// One is null for a program that the other side lacks.
using Pair = std::pair<const Repeats*, const Repeats*>;

/// By command line; what is left, by executable and in order. Two lone programs always pair.
std::vector<Pair> pair_up(const std::vector<Repeats>& before, const std::vector<Repeats>& after);

}  // namespace kp
