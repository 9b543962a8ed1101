// All of kp's commands and options. Its help, man page and completion are made from these.
#pragma once

#include <CLI/CLI.hpp>

#include "commands/check_command.hpp"
#include "commands/commands.hpp"

namespace kp {

struct CommandOptions {
  RunOptions run;
  ReportOptions report;
  DiffOptions diff;
  ScaleOptions scale;
  WatchOptions watch;
  CheckOptions check;
};

/// Parsing with `app` then fills in `options`.
void declare_commands(CLI::App& app, CommandOptions& options);

}  // namespace kp
