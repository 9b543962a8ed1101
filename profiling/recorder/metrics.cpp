#include "metrics.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <cmath>

#include "runtime/base/file.hpp"
#include "support/recording/path_times.hpp"

namespace kp {
namespace {

// All of these are the whole process's, so that a kernel includes the work of its OpenMP threads.

rusage process_usage() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage;
}

struct CpuTime final : MetricReader {
  void read(std::vector<double>& values) override { values.push_back(process_cpu_seconds()); }
};

struct ResidentMemory final : MetricReader {
  void read(std::vector<double>& values) override {
    values.push_back(static_cast<double>(resident_bytes().value_or(0)));
  }
};

struct PageFaults final : MetricReader {
  void read(std::vector<double>& values) override {
    const rusage usage = process_usage();
    values.push_back(static_cast<double>(usage.ru_minflt));
    values.push_back(static_cast<double>(usage.ru_majflt));
  }
};

struct ContextSwitches final : MetricReader {
  void read(std::vector<double>& values) override {
    const rusage usage = process_usage();
    values.push_back(static_cast<double>(usage.ru_nvcsw));
    values.push_back(static_cast<double>(usage.ru_nivcsw));
  }
};

std::vector<std::string> io_words() { return split(read_file("/proc/self/io", 4096).bytes, " \n"); }

struct InputOutput final : MetricReader {
  explicit InputOutput(const OwnTraffic& of_tools) : own(of_tools) {}

  void read(std::vector<double>& values) override {
    const auto own_reads = static_cast<double>(own.read);
    const auto own_writes = static_cast<double>(own.written);
    std::vector<std::string> words = io_words();  // "rchar: N wchar: N ..."
    words.resize(4);
    values.push_back(parse_number(words[1]).value_or(0) - own_reads);
    values.push_back(parse_number(words[3]).value_or(0) - own_writes);
  }

  const OwnTraffic& own;
};

template <class Reader>
MetricSource source(std::vector<std::string> names) {
  return {std::move(names), [] { return std::make_unique<Reader>(); }};
}

std::optional<MetricSource> source_named(std::string_view word) {
  const std::string name = lower_case(word);
  if (name == "cpu") return source<CpuTime>({"cpu_seconds"});
  if (name == "rss") return source<ResidentMemory>({"rss_growth_bytes"});
  if (name == "faults") return source<PageFaults>({"minor_faults", "major_faults"});
  if (name == "switches") {
    return source<ContextSwitches>({"voluntary_switches", "involuntary_switches"});
  }
  return std::nullopt;
}

bool is_papi_event(std::string_view word) { return contains(word, "_") || contains(word, ":"); }

constexpr std::string_view kSeparators = ",; ";

}  // namespace

bool is_metric_list(std::string_view text) {
  const std::vector<std::string> words = split(text, kSeparators);
  return std::all_of(words.begin(), words.end(), [](const std::string& word) {
    return source_named(word) || lower_case(word) == "io" || is_papi_event(word);
  });
}

Metrics::Metrics(const Run& run, const std::string& list)
    : threads_(run, [this](Thread&) { return make_readings(); }) {
  std::vector<std::string> papi_events;
  for (const std::string& word : split(list, kSeparators)) {
    if (is_papi_event(word)) {
      papi_events.push_back(word);
    } else if (lower_case(word) == "io" && io_words().empty()) {
      run.warnings.warn("io metric", "cannot read /proc/self/io; leaving out the io metric.");
    } else if (lower_case(word) == "io") {
      sources_.push_back({{"read_bytes", "written_bytes"},
                          [&run] { return std::make_unique<InputOutput>(run.own_traffic); }});
    } else if (std::optional<MetricSource> found = source_named(word)) {
      sources_.push_back(std::move(*found));
    }
  }
  if (auto papi = papi_events.empty() ? std::nullopt : papi_source(papi_events, run.warnings)) {
    sources_.push_back(std::move(*papi));
  }
  for (const MetricSource& it : sources_)
    names_.insert(names_.end(), it.names.begin(), it.names.end());
}

std::unique_ptr<Metrics::ThreadReadings> Metrics::make_readings() const {
  auto readings = std::make_unique<ThreadReadings>();
  for (const MetricSource& it : sources_) readings->readers.push_back(it.make_reader());
  return readings;
}

void Metrics::begin(const Frame& frame) {
  ThreadReadings& thread = threads_.of(*frame.thread);
  for (const auto& reader : thread.readers) reader->read(thread.at_begin);
}

void Metrics::end(const Frame& frame) {
  ThreadReadings& thread = threads_.of(*frame.thread);
  std::vector<double>& rows = thread.at_begin;
  const std::size_t first = rows.size() - names_.size();
  if (!frame.thread->is_caller()) return rows.resize(first);  // Its counters are out of reach.
  for (const auto& reader : thread.readers) reader->read(rows);
  PathSums& of_path = thread.totals[*frame.path];
  Sums& sums = frame.path->calls > PathTimes::kWarmUpLaunches ? of_path.later : of_path.warm_up;
  ++sums.calls;
  std::vector<double>& totals = sums.values;
  totals.resize(names_.size());
  for (std::size_t i = 0; i < totals.size(); ++i) {
    totals[i] += rows[first + totals.size() + i] - rows[first + i];
  }
  rows.resize(first);
}

std::map<std::string, double> Metrics::totals(const Thread& thread, const Path& path,
                                              bool is_sampled) const {
  const ThreadReadings* readings = threads_.find(thread);
  const PathSums* sums = readings != nullptr ? readings->totals.find(path) : nullptr;
  if (sums == nullptr) return {};
  const Sums& model = sums->later.calls > 0 ? sums->later : sums->warm_up;
  const std::uint64_t unread =
      is_sampled ? path.calls - sums->warm_up.calls - sums->later.calls : 0;
  std::map<std::string, double> named;
  for (std::size_t i = 0; i < model.values.size(); ++i) {
    double total = model.values[i] * static_cast<double>(unread) / static_cast<double>(model.calls);
    for (const Sums* part : {&sums->warm_up, &sums->later})
      total += part->calls > 0 ? part->values[i] : 0;
    if (!std::isnan(total)) named[names_[i]] = total;
  }
  return named;
}

}  // namespace kp
