#include <unistd.h>

#include "commands/command_line.hpp"
#include "commands/self_description.hpp"
#include "launch/signal_witness.hpp"
#include "render/console.hpp"
#include "runtime/base/file.hpp"

namespace {

int run(int argc, char** argv) {
  CLI::App app;
  kp::CommandOptions options;
  kp::declare_commands(app, options);
  const auto is = [&](const char* name) { return app.got_subcommand(name); };

  // What follows `--` is the program's, and CLI11 would read words such as `[a,b]` as lists.
  char** const end = argv + argc;
  const std::string first = argc > 1 ? argv[1] : "";
  const bool has_program = first == "run" || first == "check";
  char** const dashes = has_program ? std::find(argv, end, std::string_view("--")) : end;
  try {
    app.parse(static_cast<int>(dashes - argv), argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kp::kBadUse;
  }
  std::vector<std::string>& command = (is("check") ? options.check.launch : options.run).command;
  command.insert(command.end(), dashes + (dashes != end && command.empty() ? 1 : 0), end);

  const CLI::App& report = *app.get_subcommand("report");
  if (report.count("--table") > 0 && report.count("--format") == 0) options.report.format = "csv";
  if (is("scale")) return kp::scale_command(options.scale);
  if (is("report")) return kp::report_command(options.report);
  if (is("diff")) return kp::diff_command(options.diff);
  if (is("watch")) return kp::watch_command(options.watch);
  if (is("list")) return kp::list_command();
  if (is("completion")) return kp::completion_command(app);
  if (is("manual")) return kp::manual_command(app);
  if (!command.empty())
    return is("check") ? kp::check_command(options.check) : kp::run_command(options.run);
  std::cerr << (has_program ? "kp: no program was given; try `kp " + first + " -- ./app`\n"
                            : app.help());
  return kp::kBadUse;
}

// Unwinding would not do: freeing a JSON document takes memory too.
[[noreturn]] void give_up_for_memory() {
  kp::write_fully(STDERR_FILENO, "kp: there is not enough memory to read the profiles\n");
  _exit(kp::kBadUse);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc == 1 && std::string_view(argv[0]) == kp::kWitnessName) return kp::answer_as_witness();
  std::set_new_handler(give_up_for_memory);
  return run(argc, argv);
} catch (const std::exception& error) {
  kp::complain(error.what());
  return kp::kBadUse;
}
