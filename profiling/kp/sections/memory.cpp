#include "runtime/base/clock.hpp"
#include "sections/json_parts.hpp"
#include "sections/plots.hpp"
#include "sections/sections.hpp"

namespace kp {
namespace {

std::string located(const ProgramReport& report, const ViewGroup& views) {
  const std::string name = report.name_of_views(views);
  return name == views.label && views.node != kRoot ? name + ", in " + report.path_of(views.node)
                                                    : name;
}

Table peak_table(const ProgramReport& report, const SpaceProfile& space) {
  const auto peak = static_cast<double>(space.peak.bytes);
  Table table{
      formatted("Memory in {}: peak {} after {}", space.name, bytes_text(peak),
                time_text(space.peak.time)),
      {{"bytes", Unit::bytes, true}, {"share", Unit::share, true}, {"count", Unit::count, true}},
      "live at the peak",
      {},
      false,
      true};
  if (const Spread& spread = space.rank_peak; report.has_ranks()) {
    append(table.title, " on rank {} (least {}, mean {})", spread.max_rank,
           bytes_text(spread.min_over(report.profile.ranks.size())),
           bytes_text(report.per_rank(spread.sum)));
  }
  for (const ViewGroup& views : space.peak.views) {
    const auto size = static_cast<double>(views.bytes);
    table.rows.push_back({{{size}, {ratio(size, peak)}, {static_cast<double>(views.count)}},
                          located(report, views),
                          brief_text(report.sources.of(views)),
                          views.node});
  }
  return table;
}

Table leak_table(const ProgramReport& report) {
  Table table{"Never freed", {{"bytes", Unit::bytes, true}, {"count", Unit::count, true}},
              "allocation",  {},
              false,         true};
  for (const Leak& leak : report.memory.leaks) {
    table.rows.push_back({{{leak.bytes}, {leak.count}},
                          leak.space->name + ": " + located(report, *leak.views),
                          brief_text(report.sources.of(*leak.views)),
                          leak.views->node});
  }
  return table;
}

std::string memory_headline_of(const ProgramReport& report) {
  std::vector<std::string> peaks;
  for (const SpaceProfile& space : report.profile.spaces) {
    if (space.peak.bytes == 0) continue;
    peaks.push_back(
        formatted("{} {}{}", bytes_text(static_cast<double>(space.peak.bytes)), space.name,
                  report.has_ranks() ? formatted(" (rank {})", space.rank_peak.max_rank) : ""));
  }
  const std::string process = bytes_text(report.memory.process_peak);
  const bool saw_all = report.profile.coverage_of(key::kAllocations).is_exact();
  const bool has_no_views = saw_all && report.profile.coverage_of(key::kFrees).is_exact();
  std::string text = "Peak memory: ";
  if (peaks.empty()) {
    append(text, "{} for Views; {} for the whole process", has_no_views ? "none" : "unknown",
           process);
  } else {
    append(text, "{}; {} for the whole process", joined(peaks, ", "), process);
  }
  for (const CopyDirection& it : report.directions) {
    if (it.type == CopyType::transfer)
      append(text, "; {} copied {} -> {}", bytes_text(it.bytes), it.from_space, it.to_space);
  }
  if (!peaks.empty() || has_no_views) return text;
  return text + formatted(". No allocation was seen. {}{}", kWhyUnseen,
                          saw_all ? " Or it has no Views." : "");
}

}  // namespace

void show_memory(Document& out, const Analysis& report) {
  out.add(out.is_page() ? Text::paragraph : Text::heading, memory_headline_of(report));
  if (out.is_summary()) return;
  for (const SpaceProfile& space : report.profile.spaces) {
    out.add(peak_table(report, space), 0, [&](JsonWriter& json) {
      json.key("plot").object([&] { write_page_plot(json, memory_plot(report, space)); });
    });
  }
  out.add(leak_table(report));
}

void write_memory(JsonWriter& json, const Analysis& report) {
  const Profile& profile = report.profile;
  json.key("memory").object([&] {
    json.field("process_peak_bytes", report.memory.process_peak);
    json.field("allocations_seen",
               report.memory.has_peaks && profile.coverage_of(key::kAllocations).is_exact());
    json.field("frees_seen", profile.knows(key::kFrees));
  });
  json.key("leaks").objects(report.memory.leaks, [&](const Leak& it) {
    json.field("name", report.name_of_views(*it.views)).field("space", it.space->name);
    json.field("path", report.path_of(it.views->node)).field("bytes", it.bytes);
    write_sources(json, report.sources.of(*it.views));
  });
}

}  // namespace kp
