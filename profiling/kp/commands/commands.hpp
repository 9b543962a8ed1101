// The subcommands of `kp`. Each returns the exit status, or throws std::runtime_error for bad use.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "launch/run_options.hpp"

namespace CLI {
class App;
}

namespace kp {

inline constexpr int kRegressionOrFault = 1;
inline constexpr int kBadUse = 2;

int run_command(const RunOptions& options);

struct ReportOptions {
  std::vector<std::string> paths{kDefaultFolder};
  std::string format = "text";
  std::string table;  ///< Empty for the plain CSV.
  std::vector<std::string> limits;
  std::string by = "region";
  std::string html;
  bool with_source = false;
  std::optional<std::string> kernel;
  std::size_t run = 0;  ///< From 1; 0 for the latest.
  std::string program;
  std::size_t rows = 10;
};
int report_command(const ReportOptions& options);

struct DiffOptions {
  std::string before;
  std::string after;
  std::optional<std::string> tolerance;
  std::vector<std::string> fail_on;
  bool fails_on_noise = false;
  std::string html;
  std::string format = "text";
  std::size_t rows = 25;
};
int diff_command(const DiffOptions& options);

struct ScaleOptions {
  std::vector<std::string> paths{kDefaultFolder};
  bool is_weak = false;
  std::string html;
  std::string format = "text";
  std::string program;
  std::size_t rows = 10;
};
int scale_command(const ScaleOptions& options);

struct WatchOptions {
  std::string folder = kDefaultFolder;
  bool once = false;
  std::size_t rows = 20;
};
int watch_command(const WatchOptions& options);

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

int list_command();
int completion_command(const CLI::App& app);
int manual_command(const CLI::App& app);

/// For `--html`: a shell's wildcard, with the page's name forgotten, would put a profile there.
void refuse_to_overwrite(const std::string& page);
/// `contents` holds the data of each program.
void write_page(const std::string& page, const std::vector<std::string>& contents);

}  // namespace kp
