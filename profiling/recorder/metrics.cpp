#include "metrics.hpp"

#include <sys/resource.h>

#include <algorithm>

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
    values.push_back(static_cast<double>(process_memory().value_or(ProcessMemory{}).resident));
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

Measure total(const char* key, const char* heading, Unit unit, Judge judge = Judge::listed) {
  return {key, heading, unit, Combine::sum, Scope::inclusive, judge};
}

template <class Reader>
MetricSource source(std::vector<Measure> measures) {
  return {std::move(measures), [] { return std::make_unique<Reader>(); }};
}

std::optional<MetricSource> source_named(std::string_view word) {
  const std::string name = lower_case(word);
  if (name == "cpu")
    return source<CpuTime>({total("cpu_seconds", "CPU time", Unit::time, Judge::noisy)});
  if (name == "rss")
    return source<ResidentMemory>({total("rss_growth_bytes", "resident growth", Unit::bytes)});
  if (name == "faults") {
    return source<PageFaults>({total("minor_faults", "minor faults", Unit::count),
                               total("major_faults", "major faults", Unit::count)});
  }
  if (name == "switches") {
    return source<ContextSwitches>(
        {total("voluntary_switches", "voluntary switches", Unit::count),
         total("involuntary_switches", "involuntary switches", Unit::count)});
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

Metrics::Metrics(const Run& run, const CallTimes& times)
    : times_(times), threads_(run, [this](Thread&) { return make_readings(); }) {
  std::vector<std::string> papi_events;
  for (const std::string& word : split(run.settings.text(kMetrics), kSeparators)) {
    if (is_papi_event(word)) {
      papi_events.push_back(word);
    } else if (lower_case(word) == "io" && io_words().empty()) {
      run.warnings.warn("io metric", "cannot read /proc/self/io; leaving out the io metric.");
    } else if (lower_case(word) == "io") {
      sources_.push_back({{total("read_bytes", "bytes read", Unit::bytes),
                           total("written_bytes", "bytes written", Unit::bytes)},
                          [&run] { return std::make_unique<InputOutput>(run.own_traffic); }});
    } else if (std::optional<MetricSource> found = source_named(word)) {
      sources_.push_back(std::move(*found));
    }
  }
  if (auto papi = papi_events.empty() ? std::nullopt : papi_source(papi_events, run.warnings)) {
    sources_.push_back(std::move(*papi));
  }
  for (const MetricSource& it : sources_) {
    for (const Measure& measure : it.measures)
      run.services.offer<MeasureSource>(columns_.emplace_back(*this, measure));
  }
  at_start_ = read_process();
}

std::vector<double> Metrics::read_process() const {
  std::vector<double> values;
  for (const MetricSource& it : sources_) {
    if (it.is_of_process) it.make_reader()->read(values);
  }
  values.resize(columns_.size(), kNoReading);
  return values;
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
  const std::size_t first = rows.size() - columns_.size();
  if (!frame.thread->is_caller()) return rows.resize(first);  // Its counters are out of reach.
  for (const auto& reader : thread.readers) reader->read(rows);
  PathSums& of_path = thread.totals[*frame.path];
  Sums& sums = frame.path->calls > PathTimes::kWarmUpLaunches ? of_path.later : of_path.warm_up;
  ++sums.calls;
  std::vector<double>& totals = sums.values;
  totals.resize(columns_.size());
  for (std::size_t i = 0; i < totals.size(); ++i) {
    totals[i] += rows[first + totals.size() + i] - rows[first + i];
  }
  rows.resize(first);
}

std::optional<double> Metrics::Column::value_at(const Thread& thread, const Path& path) const {
  if (path.parent == nullptr && thread.index == 0)
    return metrics.read_process()[index] - metrics.at_start_[index];
  const ThreadReadings* readings = metrics.threads_.find(thread);
  const PathSums* sums = readings != nullptr ? readings->totals.find(path) : nullptr;
  if (sums == nullptr || sums->later.calls + sums->warm_up.calls == 0) return std::nullopt;
  // Behind the sampler, the calls that were read stand for the others.
  const Sums& model = sums->later.calls > 0 ? sums->later : sums->warm_up;
  const std::uint64_t unread =
      metrics.times_.is_sampled(path) ? path.calls - sums->warm_up.calls - sums->later.calls : 0;
  double sum = model.values[index] * static_cast<double>(unread) / static_cast<double>(model.calls);
  for (const Sums* part : {&sums->warm_up, &sums->later})
    sum += part->calls > 0 ? part->values[index] : 0;
  return sum;
}

}  // namespace kp
