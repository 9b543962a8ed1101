// The commands that print declarations: the tools', and kp's own for a shell or for man.
#pragma once

#include <CLI/CLI.hpp>

namespace kp {

int list_command();
int completion_command(const CLI::App& app);
int manual_command(const CLI::App& app);

}  // namespace kp
