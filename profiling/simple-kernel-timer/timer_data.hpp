// The kernel timer's results, and their three forms. See docs/file-formats.md.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/base/clock.hpp"
#include "runtime/kokkos/kind.hpp"

namespace kp {

struct TimerEntry {
  std::string label;
  Kind kind = Kind::parallel_for;
  std::uint64_t calls = 0;
  double time = 0;
  double squared_times = 0;
  bool estimated = false;
  double device_time = 0;  ///< A `.dat` file has no room for this or for `estimated`.

  double time_per_call() const { return ratio(time, static_cast<double>(calls)); }
};

struct TimerData {
  double run_time = 0;
  double kernel_time = 0;
  std::vector<TimerEntry> entries;
  /// Kernels ran side by side, so their times may add up to more than the run's.
  bool kernels_overlap = false;

  double time_outside_kernels() const { return std::max(run_time - kernel_time, 0.0); }
  double percent_in_kernels() const { return 100 * ratio(kernel_time, run_time); }

  /// Adds up the entries that share a label and a kind, and sorts by those.
  void combine();
  /// Demangles the kernels' labels, and combines those that are then alike.
  void make_readable(bool kokkos_mangles);
  /// Longest first.
  std::vector<const TimerEntry*> of_kinds(KindSet kinds) const;
};

std::string to_dat(const TimerData& data);
/// Throws std::runtime_error with the cause.
TimerData from_dat(std::string_view bytes);

inline constexpr std::string_view kOverlapNotice =
    "SUM: kernels ran side by side and their times are added up, so shares can pass 100%\n";

struct TableStyle {
  char delimiter = ' ';
  bool fixed_width = false;
  /// The tool's own table differs in two details from kp_reader's.
  bool from_running_tool = false;
};
std::string to_table(const TimerData& data, const TableStyle& style);

/// The rows of the entries that have device times, in the table's form.
std::string to_device_rows(const TimerData& data, const TableStyle& style);

/// `other_caveats` holds lines that say how far to trust the figures.
std::string to_json(const TimerData& data, std::string_view other_caveats = {});

/// What kp_reader and kp_json_writer do: merges `.dat` files by readable label, and prints them in
/// `form`. Each bad file gets a message on stderr. Returns the exit status.
int print_dat_files(const std::vector<std::string>& paths, std::string_view usage,
                    const std::function<std::string(const TimerData&)>& form);

}  // namespace kp
