// Runs that ended early, and so would pass for quick ones.
#pragma once

#include "inputs/program.hpp"

namespace kp {

/// Each run's programs, in order.
using RunsOfASide = std::vector<std::vector<Program>>;

struct Unfinished {
  bool is_after;  ///< Which side it is of.
  Program program;
};

/// Its executable's name and its arguments, since builds of one program stand in different folders.
std::vector<std::string> command_key(const Program& program);

/// Whether `earlier` is a checkpoint of the process that went on to write `later`.
bool is_checkpoint_of(const Program& earlier, const Program& later);

/// Takes them out of the sides. Where no run at all finished, those that were only stopped stay in
/// too, since their figures are all there is to see.
std::vector<Unfinished> take_unfinished(RunsOfASide& before, RunsOfASide& after);

}  // namespace kp
