#include <algorithm>
#include <csignal>
#include <map>

#include "runtime/base/text.hpp"
#include "sections/sections.hpp"

namespace kp {
namespace {

/// How a record's process ended, as far as the record tells.
std::string fate_of(const FlightRecord& record) {
  const std::string signal = record.signal != 0 ? signal_text(record.signal) : "a signal";
  switch (record.state) {
    case flight::State::finalized:
      return "finished";
    case flight::State::exited:
      return "ended without Kokkos::finalize";
    case flight::State::signalled:
      return "stopped by " + signal;
    case flight::State::running:
      break;
  }
  if (record.signal == 0) return "still running, or killed";
  const bool is_crash = record.signal == SIGSEGV || record.signal == SIGBUS ||
                        record.signal == SIGFPE || record.signal == SIGABRT;
  if (is_crash && !record.outlived_signal) return "crashed with " + signal;
  return formatted("got {}, and was then still running, or killed", signal);
}

std::string describe(const FlightRecord::Event& event) {
  const std::string size =
      event.bytes > 0 ? formatted(" ({})", bytes_text(static_cast<double>(event.bytes))) : "";
  return event.kind == Kind::allocation
             ? event.label + size
             : formatted("{} [{}]{}", event.label, name_of(event.kind), size);
}

Cell moment(double time) { return {formatted("{:.6f} s", time), time}; }

std::string innermost_frame(const FlightRecord& record) {
  for (const FlightRecord::ThreadState& thread : record.threads) {
    if (!thread.open.empty()) return "in " + describe(thread.open.back());
  }
  return "with nothing open";
}

/// Ranks that ended alike share a line, and the odd ones come first.
void show_fates(Document& out, const std::vector<FlightRecord>& records, std::size_t rows) {
  std::map<std::string, std::vector<int>> by_fate;
  for (const FlightRecord& record : records)
    by_fate[fate_of(record) + ", " + innermost_frame(record)].push_back(record.rank);
  std::vector<std::pair<std::string, std::vector<int>>> groups(by_fate.begin(), by_fate.end());
  std::stable_sort(groups.begin(), groups.end(),
                   [](const auto& a, const auto& b) { return a.second.size() < b.second.size(); });
  out.add(Text::heading, "Flight records");
  std::size_t left = records.size();
  for (std::size_t i = 0; i < std::min(groups.size(), rows); ++i) {
    const auto& [fate, ranks] = groups[i];
    out.add(Text::paragraph,
            formatted("Rank{} {}: {}", ranks.size() > 1 ? "s" : "", ranks_text(ranks), fate), 2);
    left -= ranks.size();
  }
  if (left > 0) out.add(Text::aside, counted(left, "more rank") + ", in other places", 2);
}

void show_record(Document& out, const FlightRecord& record, std::size_t rows) {
  out.add(Text::heading, formatted("Flight record of rank {} (pid {} on {}): {}", record.rank,
                                   record.pid, record.host, fate_of(record)));
  if (!record.devices.empty()) {
    out.add(Text::paragraph,
            formatted("Its kernels ran on {}{}.", record.devices,
                      record.host_threads > 0
                          ? ", with " + counted(static_cast<std::size_t>(record.host_threads),
                                                "host thread")
                          : ""));
  }
  for (const FlightRecord::ThreadState& thread : record.threads) {
    out.add(Text::heading, formatted("Thread {} {}", thread.index,
                                     thread.depth > 0 ? "is in" : "has nothing open"));
    Table open{"", {{"since"}, {"depth"}}, "frame"};
    for (const FlightRecord::Event& frame : thread.open)
      open.rows.push_back({{moment(frame.time), Cell::index({static_cast<double>(frame.stamp)})},
                           describe(frame),
                           "",
                           {},
                           "",
                           2 * open.rows.size()});
    out.add_whole(std::move(open));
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
    if (views.rows.empty()) out.add(Text::heading, views.title);
    out.add(std::move(views));
  }

  constexpr std::array<const char*, 5> kActions{"begin", "end", "event", "allocate", "free"};
  Table events{"Last events", {{"at"}, {"thread"}, {"action"}}, "what"};
  for (std::size_t i = record.events.size() - std::min(record.events.size(), 2 * rows);
       i < record.events.size(); ++i) {
    const FlightRecord::Event& event = record.events[i];
    events.rows.push_back({{moment(event.time),
                            Cell::index({static_cast<double>(event.thread)}),
                            {kActions.at(static_cast<std::size_t>(event.action)), 0}},
                           describe(event)});
  }
  out.add_whole(std::move(events));
}

}  // namespace

void show_flight_records(Document& out, const std::vector<FlightRecord>& records) {
  const std::size_t rows = out.is_summary() ? 5 : out.rows;
  const std::size_t whole = out.medium == Document::Medium::text ? rows : 0;
  if (records.empty()) return;
  if (records.size() > 1 || whole == 0) show_fates(out, records, rows);
  for (std::size_t i = 0; i < std::min(records.size(), whole); ++i)
    show_record(out, records[i], rows);
  if (whole > 0 && records.size() > whole)
    out.add(Text::heading, formatted("For the other {}, raise --top or name the file.",
                                     counted(records.size() - whole, "record")));
}

}  // namespace kp
