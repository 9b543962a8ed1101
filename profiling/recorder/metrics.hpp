// Readings besides time that are taken at both ends of each frame.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/tool/per_thread.hpp"
#include "runtime/tool/tool.hpp"

namespace kp {

/// A group of running totals. Each thread has its own reader.
class MetricReader {
 public:
  virtual ~MetricReader() = default;
  /// Appends one value for each of the source's names.
  virtual void read(std::vector<double>& values) = 0;
};

struct MetricSource {
  std::vector<std::string> names;
  std::function<std::unique_ptr<MetricReader>()> make_reader;
};

/// For a counter that could not be read. It spreads to the totals, which are then left out.
inline constexpr double kNoReading = std::numeric_limits<double>::quiet_NaN();

/// Warns of each event that cannot be counted.
std::optional<MetricSource> papi_source(const std::vector<std::string>& events, Warnings& warnings);

bool is_metric_list(std::string_view text);

inline constexpr Setting kMetrics =
    Setting{"KOKKOS_TOOLS_METRICS", Setting::Type::text, "",
            "Further readings for each node of the profile, which this turns on."}
        .checked_by(is_metric_list,
                    "any of cpu, rss, faults, switches, io and PAPI's event names, between commas");

class Metrics {
 public:
  Metrics(const Run& run, const std::string& list);

  bool any() const { return !names_.empty(); }
  void begin(const Frame& frame);
  void end(const Frame& frame);
  /// If `is_sampled`, scaled up to all of the path's calls. Needs a pause.
  std::map<std::string, double> totals(const Thread& thread, const Path& path,
                                       bool is_sampled) const;

 private:
  /// As with times, the first calls stand for others only where nothing else was sampled.
  struct Sums {
    std::uint64_t calls = 0;
    std::vector<double> values;
  };
  struct PathSums {
    Sums warm_up;
    Sums later;
  };
  struct ThreadReadings {
    std::vector<std::unique_ptr<MetricReader>> readers;
    std::vector<double> at_begin;  // A row for each open frame.
    PathVector<PathSums> totals;
  };
  std::unique_ptr<ThreadReadings> make_readings() const;

  std::vector<MetricSource> sources_;
  std::vector<std::string> names_;
  PerThread<ThreadReadings> threads_;
};

}  // namespace kp
