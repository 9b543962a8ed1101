// The commands that print kp's own declarations, for a shell or for man.
#pragma once

#include <CLI/CLI.hpp>

namespace kp {

int completion_command(const CLI::App& app);
int manual_command(const CLI::App& app);

}  // namespace kp
