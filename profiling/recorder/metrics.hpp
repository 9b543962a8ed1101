// Readings besides time that are taken at both ends of each frame.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "runtime/tool/per_thread.hpp"
#include "runtime/tool/tool.hpp"
#include "support/recording/call_times.hpp"

namespace kp {

/// A group of running totals. Each thread has its own reader.
class MetricReader {
 public:
  virtual ~MetricReader() = default;
  /// Appends one value for each of the source's measures.
  virtual void read(std::vector<double>& values) = 0;
};

struct MetricSource {
  std::vector<Measure> measures;
  std::function<std::unique_ptr<MetricReader>()> make_reader;
  bool is_of_process = true;  ///< Any thread then reads the same totals.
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
  /// Offers a MeasureSource for each that the settings name.
  Metrics(const Run& run, const CallTimes& times);

  bool any() const { return !columns_.empty(); }
  void begin(const Frame& frame);
  void end(const Frame& frame);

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
  /// One of the values that the readers give.
  struct Column final : MeasureSource {
    Column(const Metrics& all, const Measure& declared)
        : MeasureSource(declared), metrics(all), index(all.columns_.size()) {}
    std::optional<double> value_at(const Thread& thread, const Path& path) const override;

    const Metrics& metrics;
    std::size_t index;
  };

  std::unique_ptr<ThreadReadings> make_readings() const;
  /// Those of the whole process, and NaN for the others.
  std::vector<double> read_process() const;

  std::vector<MetricSource> sources_;
  const CallTimes& times_;
  std::deque<Column> columns_;
  std::vector<double> at_start_;
  PerThread<ThreadReadings> threads_;
};

}  // namespace kp
