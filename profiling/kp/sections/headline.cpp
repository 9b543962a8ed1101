// The run's length and size, its account, what is unknown of that, and each device's use.
#include "sections/json_parts.hpp"
#include "sections/sections.hpp"

namespace kp {
namespace {

std::string size_of(const ProgramReport& report) {
  std::string text = time_text(report.time) + (report.has_ranks() ? "" : " in all");
  if (report.has_ranks()) {
    append(text, " on {}{} ranks", report.profile.ranks.size(),
           report.program.is_abridged ? formatted(" of {}", report.program.rank_count) : "");
  }
  if (report.host_threads > (report.is_on_device ? 1 : 0)) {
    append(text, ", with {}{}",
           counted(static_cast<std::size_t>(report.host_threads), "host thread"),
           report.has_ranks() ? " each" : "");
  }
  return text + (report.has_ranks() ? " (figures are means per rank):" : ":");
}

std::string recording_line_of(const ProgramReport& report) {
  const std::optional<GpuRecording>& recording = report.profile.gpu.recording;
  if (!recording || !report.has_device_times()) return {};
  if (!report.profile.gpu.has_gaps()) return "All of the GPU's work was recorded.";
  const double windows = std::round(report.per_rank(recording->windows));
  return formatted(
      "The GPU was recorded for {} of the run, in {}.",
      percent_text(1 -
                   std::min(ratio(report.per_rank(recording->unrecorded_time), report.time), 1.0)),
      counted(static_cast<std::size_t>(windows), "window"));
}

std::string why_beyond_budget(const ProgramReport& report, const Overhead& overhead) {
  if (!overhead.exacting_tool.empty())
    return formatted("{} needs every call timed", printable(overhead.exacting_tool));
  const double counting = ratio(report.per_rank(overhead.counting_time), report.time);
  if (counting < 0.001) return "their start and each path's first calls take more";
  if (counting <= overhead.budget) {
    return formatted("counting takes ~{}, and their start and the timed calls the rest",
                     percent_text(counting));
  }
  return formatted(
      "counting alone takes ~{}. That cannot be sampled away, nor can Kokkos's own calls to the "
      "tools, which come on top",
      percent_text(counting));
}

/// The cost itself is the account's.
std::string budget_line_of(const ProgramReport& report) {
  const std::optional<Overhead>& overhead = report.profile.overhead;
  if (!overhead) return {};
  constexpr double kLeastExcess = 0.005;
  const double excess = report.account()[Part::tools].value - overhead->budget * report.time;
  const bool has_estimates = report.has_sampled_times || report.profile.gpu.has_gaps();
  if (excess < kLeastExcess && !has_estimates) return {};
  std::string text = formatted("The tools' budget is {:g}%", 100 * overhead->budget);
  if (excess > 0) text += ", but " + why_beyond_budget(report, *overhead);
  if (!report.has_sampled_times || report.profile.sampled) return text + '.';
  return text + ". Short calls were timed by sample (~); `kp run --exact` times all.";
}

const char* phrase_of(const ProgramReport& report, const PartName& name) {
  const bool only_launches =
      name.part == Part::kernels && report.is_on_device && report.profile.timing != Timing::fenced;
  return only_launches ? "launching or running kernels on the host" : name.phrase;
}

std::vector<std::string> headline_of(const ProgramReport& report) {
  std::vector<std::string> parts;
  std::vector<std::string> lines{size_of(report), ""};
  for (const PartName& name : kParts) {
    const Amount& time = report.account()[name.part];
    const std::string& reason = report.unmeasured[name.part];
    if (!time.is_known()) {
      if (name.part != Part::mpi_wait && name.part != Part::mpi_transfer)
        lines.push_back(formatted("The time {} is unknown: {}.", name.phrase, reason));
      if (name.part == Part::mpi_wait && report.program.rank_count > 1)
        lines.push_back(formatted("The time in MPI is unknown, and in the last part: {}.", reason));
      continue;
    }
    if (name.part == Part::device_wait && !report.is_on_device) continue;
    if (const Coverage io = report.profile.coverage_of(key::kIo);
        name.part == Part::io && !io.is_exact())
      lines.push_back(formatted("The time in I/O may be too low, since {}.", io.why));
    parts.push_back(formatted("{} ({}) {}", text_of(time, Unit::time),
                              text_of(report.account_shares[name.part], Unit::share),
                              phrase_of(report, name)));
  }
  lines[1] = joined(parts, ", ");
  if (report.account_shares[Part::mpi_wait].value >= 0.01 && report.certain_mpi_wait.is_known()) {
    lines.push_back(
        formatted("MPI's total is measured. Of the waiting, {} shows as a difference between "
                  "ranks; the rest may be slow transfers.",
                  time_text(report.certain_mpi_wait.value)));
  }
  for (const DeviceFigures& device : report.devices) {
    lines.push_back(formatted(
        "{}: busy {} ({} of the run), idle {}", device.name, text_of(device.busy, Unit::time),
        text_of(device.busy_share, Unit::share), text_of(device.idle, Unit::time)));
  }
  for (const std::string& line : {recording_line_of(report), budget_line_of(report)}) {
    if (!line.empty()) lines.push_back(line);
  }
  return lines;
}

}  // namespace

void write_parts(JsonWriter& json, const ProgramReport& report, std::string_view key,
                 const Account& account, double whole) {
  json.key(key).array(kParts, [&](const PartName& name) {
    const Amount& time = account[name.part];
    if (time.value <= 0) return;
    json.object([&] {
      json.field("key", name.key).field("share", time.over(whole).value);
      json.field("phrase", formatted("{} {}", text_of(time, Unit::time), phrase_of(report, name)));
    });
  });
}

void show_headline(Document& out, const Analysis& report) {
  const std::vector<std::string> lines = headline_of(report);
  for (const std::string& line : lines)
    out.add(Text::paragraph, line, &line == lines.data() ? 0 : 2);
  out.section("account", "");
  out.figure([&](JsonWriter& json) {
    write_parts(json, report, "account", report.account(), report.time);
  });
  out.section("notes", "");
  const std::size_t most = std::min(report.notes.size(), out.is_summary() ? 3 : SIZE_MAX);
  for (std::size_t i = 0; i < most; ++i) out.add(Text::alert, report.notes[i]);
  if (const std::size_t left = report.notes.size() - most; left > 0)
    out.add(Text::alert, formatted("The full report has {}.", counted(left, "more note")));
}

void write_headline(JsonWriter& json, const Analysis& report) {
  json.field("run", report.program.run).field("program", report.program.name);
  json.key("tags").map(report.profile.tags);
  std::vector<std::string> notes = report.notes;
  if (std::string text = note_on_cores(report); !text.empty())
    notes.insert(notes.begin(), std::move(text));
  json.key("notes").array(notes).field("time", report.time);
  write_amount(json, "time_without_core",
               known_if(report.contention.is_known, report.contention.seconds));
  write_amount(json, "kernel_time", report.kernel_time);
  write_account(json, "account", report.account());
  std::vector<std::string_view> estimated;
  json.key("account_unknown").object([&] {
    for (const PartName& name : kParts) {
      const Amount& part = report.account()[name.part];
      if (!part.is_known()) json.field(name.key, report.unmeasured[name.part]);
      if (part.basis == Basis::estimated) estimated.emplace_back(name.key);
    }
  });
  json.key("account_estimated").array(estimated);
  json.key("endings").objects(report.endings, [&](const Ending& it) {
    json.key("ranks").array(it.ranks).field("cause", name_of(it.first->cause));
    json.field("path", report.path_of(it.first->node)).field("node", it.first->node);
    write_sources(json, it.source);
    json.field("text", it.live_views.empty() ? it.sentence : it.sentence + ' ' + it.live_views);
  });
}

}  // namespace kp
