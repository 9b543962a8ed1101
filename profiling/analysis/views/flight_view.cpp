#include "runtime/base/text.hpp"
#include "views/units.hpp"
#include "views/views.hpp"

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

}  // namespace

void show_flight_record(Terminal& terminal, const FlightRecord& record, std::size_t rows) {
  constexpr std::array<const char*, 4> kStates{"still running, or killed", "finished",
                                               "ended without Kokkos::finalize",
                                               "stopped by a signal"};
  terminal.paragraph(
      formatted("Flight record of rank {} (pid {} on {}): {}", record.rank, record.pid, record.host,
                kStates.at(static_cast<std::size_t>(record.state))),
      Terminal::Style::bold);

  for (const FlightRecord::ThreadState& thread : record.threads) {
    terminal.heading(
        formatted("Thread {} {}", thread.index, thread.depth > 0 ? "is in" : "has nothing open"));
    Table open{{"since", "depth", "frame"}};
    for (const FlightRecord::Event& frame : thread.open) {
      open.rows.push_back({{moment(frame.time), std::to_string(frame.stamp)},
                           describe(frame),
                           2 * open.rows.size()});
    }
    if (!open.rows.empty()) terminal.table(std::move(open), flight::kOpenSlots);
  }

  for (const FlightRecord::Space& space : record.spaces) {
    terminal.heading(formatted("Memory in {}: {} live, peak {}", space.name,
                               bytes_text(static_cast<double>(space.live)),
                               bytes_text(static_cast<double>(space.peak))));
    Table views{{"bytes", "count", "View"}};
    for (const ViewGroup& group : space.views) {
      views.rows.push_back(
          {{bytes_text(static_cast<double>(group.bytes)), std::to_string(group.count)},
           group.label});
    }
    if (!views.rows.empty()) terminal.table(std::move(views), rows);
  }

  constexpr std::array<const char*, 5> kActions{"begin", "end", "event", "allocate", "free"};
  Table events{{"at", "thread", "action", "what"}};
  for (std::size_t i = record.events.size() - std::min(record.events.size(), 2 * rows);
       i < record.events.size(); ++i) {
    const FlightRecord::Event& event = record.events[i];
    events.rows.push_back({{moment(event.time), std::to_string(event.thread),
                            kActions.at(static_cast<std::size_t>(event.action))},
                           describe(event)});
  }
  terminal.heading("Last events");
  terminal.table(std::move(events), 2 * rows);
}

}  // namespace kp
