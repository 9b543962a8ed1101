// The subcommands of `kp`. Each returns the exit status, or throws std::runtime_error for bad use.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>
#include "launch/run_options.hpp"

namespace kp {

inline constexpr int kRegression = 1;
inline constexpr int kBadUse = 2;

int run_command(const RunOptions& options);

struct ReportOptions {
  std::vector<std::string> paths{kDefaultFolder};
  std::string format = "text";
  std::string table;  ///< Empty for the plain CSV.
  std::string html;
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

int list_command();

}  // namespace kp
