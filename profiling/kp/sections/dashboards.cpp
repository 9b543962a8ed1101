#include "sections/dashboards.hpp"

#include <algorithm>
#include <ctime>

#include "figures/ranking.hpp"
#include "formats/json/writer.hpp"
#include "studies/unfinished.hpp"

namespace kp {
namespace {

/// Labels of several kinds can share a name, which a dashboard would take for repetitions.
void add_longest(std::vector<NamedTime>& times, const char* group, const std::vector<Label>& labels,
                 std::size_t most) {
  std::map<std::string, NamedTime> by_name;
  for (const Label& label : labels) {
    const Amount time = time_of(label);
    if (!time.is_known()) continue;
    const std::string name = formatted("{}/{}", group, printable(label.shown_name));
    const auto [entry, is_new] = by_name.try_emplace(name, NamedTime{name, {}, 0});
    NamedTime& it = entry->second;
    it.time = {it.time.value + time.value, std::max(it.time.basis, time.basis)};
    it.host_time += label.time.value;
    const double calls = it.counters["calls"] + label.calls;
    it.counters.clear();
    for (const auto& [key, value] : label.measured.all()) {
      if (is_new && value.is_known()) it.counters[key] = value.value;
    }
    it.counters["calls"] = calls;
  }
  std::vector<NamedTime> longest;
  longest.reserve(by_name.size());
  for (auto& entry : by_name) longest.push_back(std::move(entry.second));
  sort_largest_first(longest, [](const NamedTime& it) { return it.time.value; });
  longest.resize(std::min(longest.size(), most));
  times.insert(times.end(), longest.begin(), longest.end());
}

std::vector<NamedTime> longest_labels(const ProgramReport& report, std::size_t most) {
  std::vector<NamedTime> times;
  add_longest(times, "region", report.regions, most);
  if (report.profile.knows(key::kKernelTime)) add_longest(times, "kernel", report.kernels, most);
  return times;
}

std::string date_of(double unix_time) {
  const auto whole = static_cast<std::time_t>(unix_time);
  std::tm parts{};
  std::array<char, 64> text{};
  if (gmtime_r(&whole, &parts) == nullptr) return {};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%T+00:00", &parts)};
}

/// A user's tag or counter must not stand in for one of the format's own keys.
std::string beside_keys(std::string name, std::string_view keys) {
  while (contains(formatted(" {} ", keys), formatted(" {} ", name))) name += '_';
  return name;
}

struct BenchmarkEntry {
  const NamedTime* time;
  int threads;
};

void write_entry(JsonWriter& json, const std::string& name, std::size_t family,
                 const std::vector<BenchmarkEntry>& repetitions, std::size_t index) {
  constexpr double kMicroseconds = 1e6;
  const NamedTime& it = *repetitions[index].time;
  json.field("name", name).field("family_index", family).field("per_family_instance_index", 0);
  json.field("run_name", name).field("run_type", "iteration");
  json.field("repetitions", repetitions.size()).field("repetition_index", index);
  json.field("threads", repetitions[index].threads).field("iterations", 1);
  json.field("real_time", it.time.value * kMicroseconds);
  json.field("cpu_time", it.host_time * kMicroseconds).field("time_unit", "us");
  if (it.time.is_estimate()) json.field("label", "estimate");
  for (const auto& [key, value] : it.counters) {
    json.field(beside_keys(key,
                           "name family_index per_family_instance_index run_name run_type "
                           "repetitions repetition_index threads iterations real_time cpu_time "
                           "time_unit label"),
               value);
  }
}

std::string xml_text(std::string_view text) {
  // By way of JSON, which mends bytes that are no UTF-8.
  std::string out = json_string(printable(text));
  out = replace_all(replace_all(out.substr(1, out.size() - 2), "&", "&amp;"), "\\\\", "&#92;");
  return replace_all(replace_all(replace_all(out, "<", "&lt;"), ">", "&gt;"), "\\\"", "&quot;");
}

/// CTest before 3.21 knows the tag only by this name, and later ones know both.
void add_measurement(std::string& out, const char* type, std::string_view name,
                     std::string_view value) {
  append(out, "<DartMeasurement type=\"{}\" name=\"{}\">{}</DartMeasurement>\n", type,
         xml_text(name), xml_text(value));
}

void add_number(std::string& out, const std::string& name, double value, Unit unit) {
  const bool has_unit = unit != Unit::number && unit != Unit::count;
  add_measurement(
      out, "numeric/double",
      has_unit ? formatted("{} ({})", name, kUnitNames.at(static_cast<std::size_t>(unit))) : name,
      formatted("{}", value));
}

}  // namespace

void BenchmarkFile::add(const ProgramReport& report, std::size_t most) {
  const Profile& profile = report.profile;
  if (by_command_.empty()) {
    context_ = {{"date", date_of(profile.started)},
                {"host_name", profile.ranks[0].host},
                {"executable", profile.command.empty() ? "" : profile.command[0]}};
    processors_ = profile.ranks[0].host_cpus;
    shared_tags_ = profile.tags;
  }
  for (auto it = shared_tags_.begin(); it != shared_tags_.end();) {
    const auto own = profile.tags.find(it->first);
    it = own != profile.tags.end() && *own == *it ? std::next(it) : shared_tags_.erase(it);
  }

  std::vector<NamedTime> times{{"run", {report.time}, report.time}};
  for (const Quantity& it : quantities_of(report)) {
    if (it.is_exact() && it.key != "time") times[0].counters[it.key] = it.value.value;
  }
  // Dashboards divide one commit's time by another's, so a part with none is left out.
  for (const PartName& name : kParts) {
    const Amount& part = report.account()[name.part];
    if (part.is_known() && part.value > 0)
      times.push_back({formatted("account/{}", name.key), part, part.value});
  }
  for (NamedTime& it : longest_labels(report, most)) times.push_back(std::move(it));
  const int threads = std::max(report.host_threads, 1);
  by_command_[formatted("{}/ranks:{}/threads:{}/",
                        printable(joined(command_key(report.program), " ")),
                        report.program.rank_count, threads)]
      .push_back({threads, std::move(times)});
}

std::string BenchmarkFile::text() const {
  std::vector<std::string> names;
  std::map<std::string, std::vector<BenchmarkEntry>> entries;
  for (const auto& [command, repetitions] : by_command_) {
    for (const Repetition& repetition : repetitions) {
      for (const NamedTime& time : repetition.times) {
        const std::string name = (by_command_.size() > 1 ? command : "") + time.name;
        if (entries.count(name) == 0) names.push_back(name);
        entries[name].push_back({&time, repetition.threads});
      }
    }
  }
  JsonWriter json;
  json.object([&] {
    json.key("context").object([&] {
      for (const auto& [key, value] : context_) json.field(key, value);
      if (processors_ > 0) json.field("num_cpus", processors_);
      json.field("json_schema_version", 1);
      for (const auto& [name, value] : shared_tags_)
        json.field(beside_keys(name, "date host_name executable num_cpus json_schema_version"),
                   value);
    });
    std::vector<std::pair<std::size_t, std::size_t>> rows;
    for (std::size_t family = 0; family < names.size(); ++family) {
      for (std::size_t i = 0; i < entries[names[family]].size(); ++i) rows.emplace_back(family, i);
    }
    json.key("benchmarks").objects(rows, [&](const auto& row) {
      const std::string& name = names[row.first];
      write_entry(json, name, row.first, entries[name], row.second);
    });
  });
  return json.take();
}

std::string ctest_measurements(const ProgramReport& report, const std::vector<LimitCheck>& checks,
                               std::size_t most, const std::string& stem) {
  std::string out;
  for (const auto& [name, value] : report.profile.tags)
    add_measurement(out, "text/string", stem + name, value);
  std::map<std::string, const Quantity*> figures;
  const std::vector<Quantity> of_run = quantities_of(report);
  for (const Quantity& it : of_run) figures[it.key] = &it;
  for (const LimitCheck& it : checks) {
    if (!it.limit.region.empty()) figures[it.quantity.key + '@' + it.limit.region] = &it.quantity;
  }
  for (const auto& [name, it] : figures) {
    if (it->is_exact()) add_number(out, stem + name, it->value.value, it->unit);
  }
  for (const NamedTime& it : longest_labels(report, most))
    add_number(out, stem + it.name, it.time.value, Unit::time);
  return out;
}

std::string ctest_measurements(const CheckSummary& summary,
                               const std::vector<check::Result>& results) {
  std::string out;
  double checked = 0;
  for (const check::Result& it : results) checked += static_cast<double>(it.checked_launches);
  if (summary.is_complete() || !summary.faults.empty())
    add_number(out, "faults", static_cast<double>(summary.faults.size()), Unit::count);
  add_number(out, "checked_launches", checked, Unit::count);
  return out;
}

}  // namespace kp
