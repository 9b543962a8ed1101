#include <algorithm>
#include <map>

#include "runtime/base/text.hpp"
#include "sections/notes.hpp"
#include "sections/views.hpp"

namespace kp {
namespace {

std::string describe(const FlightRecord::Event& event) {
  const std::string size =
      event.bytes > 0 ? formatted(" ({})", bytes_text(static_cast<double>(event.bytes))) : "";
  return event.kind == Kind::allocation
             ? event.label + size
             : formatted("{} [{}]{}", event.label, name_of(event.kind), size);
}

std::string moment(double time) { return formatted("{:.6f} s", time); }

std::string innermost_frame(const FlightRecord& record) {
  for (const FlightRecord::ThreadState& thread : record.threads) {
    if (!thread.open.empty()) return "in " + describe(thread.open.back());
  }
  return "with nothing open";
}

/// Ranks that ended alike share a line, and the odd ones come first.
void show_fates(Terminal& terminal, const std::vector<FlightRecord>& records, std::size_t rows) {
  std::map<std::string, std::vector<int>> by_fate;
  for (const FlightRecord& record : records)
    by_fate[fate_of(record) + ", " + innermost_frame(record)].push_back(record.rank);
  std::vector<std::pair<std::string, std::vector<int>>> groups(by_fate.begin(), by_fate.end());
  std::stable_sort(groups.begin(), groups.end(),
                   [](const auto& a, const auto& b) { return a.second.size() < b.second.size(); });
  terminal.heading("Flight records");
  std::size_t left = records.size();
  for (std::size_t i = 0; i < std::min(groups.size(), rows); ++i) {
    const auto& [fate, ranks] = groups[i];
    terminal.paragraph(
        formatted("Rank{} {}: {}", ranks.size() > 1 ? "s" : "", ranks_text(ranks), fate),
        Terminal::Style::plain, 2);
    left -= ranks.size();
  }
  if (left > 0)
    terminal.paragraph(counted(left, "more rank") + ", in other places", Terminal::Style::faint, 2);
}

void show_record(Terminal& terminal, const FlightRecord& record, std::size_t rows) {
  terminal.heading(formatted("Flight record of rank {} (pid {} on {}): {}", record.rank, record.pid,
                             record.host, fate_of(record)));
  if (!record.devices.empty()) {
    terminal.paragraph(formatted(
        "Its kernels ran on {}{}.", record.devices,
        record.host_threads > 0
            ? ", with " + counted(static_cast<std::size_t>(record.host_threads), "host thread")
            : ""));
  }
  for (const FlightRecord::ThreadState& thread : record.threads) {
    terminal.heading(
        formatted("Thread {} {}", thread.index, thread.depth > 0 ? "is in" : "has nothing open"));
    Grid open{{"since", "depth", "frame"}};
    for (const FlightRecord::Event& frame : thread.open)
      open.rows.push_back({{moment(frame.time), std::to_string(frame.stamp)},
                           describe(frame),
                           "",
                           2 * open.rows.size()});
    if (!open.rows.empty()) terminal.grid(std::move(open));
  }

  for (const FlightRecord::Space& space : record.spaces) {
    Table views{formatted("Memory in {}: {} live, peak {}", space.name,
                          bytes_text(static_cast<double>(space.live)),
                          bytes_text(static_cast<double>(space.peak))),
                {{"bytes", Unit::bytes, true}, {"count", Unit::count, true}},
                "View"};
    for (const ViewGroup& group : space.views)
      views.rows.push_back(
          {{{static_cast<double>(group.bytes)}, {static_cast<double>(group.count)}}, group.label});
    if (views.rows.empty()) terminal.heading(views.title);
    terminal.table(views, rows);
  }

  constexpr std::array<const char*, 5> kActions{"begin", "end", "event", "allocate", "free"};
  Grid events{{"at", "thread", "action", "what"}};
  for (std::size_t i = record.events.size() - std::min(record.events.size(), 2 * rows);
       i < record.events.size(); ++i) {
    const FlightRecord::Event& event = record.events[i];
    events.rows.push_back({{moment(event.time), std::to_string(event.thread),
                            kActions.at(static_cast<std::size_t>(event.action))},
                           describe(event)});
  }
  terminal.heading("Last events");
  terminal.grid(std::move(events));
}

}  // namespace

void show_flight_records(Terminal& terminal, const std::vector<FlightRecord>& records,
                         std::size_t whole, std::size_t rows) {
  if (records.empty()) return;
  if (records.size() > 1 || whole == 0) show_fates(terminal, records, rows);
  for (std::size_t i = 0; i < std::min(records.size(), whole); ++i)
    show_record(terminal, records[i], rows);
  if (whole > 0 && records.size() > whole)
    terminal.heading(formatted("For the other {}, raise --top or name the file.",
                               counted(records.size() - whole, "record")));
}

}  // namespace kp
