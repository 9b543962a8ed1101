#pragma once

#include <string>
#include <vector>

#include "commands/commands.hpp"

namespace kp {

/// Numbers stay as the user wrote them, since they go on to the tool's settings.
struct CheckOptions {
  RunOptions launch;
  std::vector<std::string> excluded;
  std::vector<std::string> may_be_infinite;
  std::vector<std::string> types;
  std::string every;
  std::string from;
  std::string to;
  std::string record;
  std::string against;
  std::string tolerance;
  std::string noise;
  bool no_fill = false;
  bool stop = false;
};

/// Returns 0 if nothing was found, 1 for a fault, and 2 if the check could not be finished.
int check_command(const CheckOptions& options);

}  // namespace kp
