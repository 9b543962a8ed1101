#include "metrics.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <cmath>

#include "runtime/base/file.hpp"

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
  void read(std::vector<double>& values) override {
    const auto own_reads = static_cast<double>(bytes_read_from_files());
    std::vector<std::string> words = io_words();  // "rchar: N wchar: N ..."
    words.resize(4);
    values.push_back(parse_number(words[1]).value_or(0) - own_reads);
    values.push_back(parse_number(words[3]).value_or(0));
  }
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
  if (name == "io") return source<InputOutput>({"read_bytes", "written_bytes"});
  return std::nullopt;
}

bool is_papi_event(std::string_view word) { return contains(word, "_") || contains(word, ":"); }

constexpr std::string_view kSeparators = ",; ";

}  // namespace

bool is_metric_list(std::string_view text) {
  const std::vector<std::string> words = split(text, kSeparators);
  return std::all_of(words.begin(), words.end(), [](const std::string& word) {
    return source_named(word) || is_papi_event(word);
  });
}

Metrics::Metrics(Run& run, const std::string& list)
    : threads_(run, [this](Thread&) { return make_readings(); }) {
  std::vector<std::string> papi_events;
  for (const std::string& word : split(list, kSeparators)) {
    if (is_papi_event(word)) {
      papi_events.push_back(word);
    } else if (lower_case(word) == "io" && io_words().empty()) {
      run.warnings.warn("io metric", "cannot read /proc/self/io; leaving out the io metric.");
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
  std::vector<double>& totals = thread.totals[*frame.path];
  totals.resize(names_.size());
  for (std::size_t i = 0; i < totals.size(); ++i) {
    totals[i] += rows[first + totals.size() + i] - rows[first + i];
  }
  rows.resize(first);
}

std::map<std::string, double> Metrics::totals(const Thread& thread, const Path& path) const {
  const ThreadReadings* readings = threads_.find(thread);
  const std::vector<double>* values = readings != nullptr ? readings->totals.find(path) : nullptr;
  std::map<std::string, double> named;
  for (std::size_t i = 0; values != nullptr && i < values->size(); ++i) {
    if (!std::isnan((*values)[i])) named[names_[i]] = (*values)[i];
  }
  return named;
}

}  // namespace kp
