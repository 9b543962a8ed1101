#include "inputs/flight_record.hpp"

#include <algorithm>
#include <cstring>
#include <istream>
#include <memory>
#include <optional>

#include "inputs/problems.hpp"
#include "runtime/base/clock.hpp"
#include "runtime/base/text.hpp"
#include "runtime/kokkos/names.hpp"

namespace kp {
namespace {

template <std::size_t Size>
std::string text_in(const std::array<char, Size>& field) {
  return {field.data(), strnlen(field.data(), Size)};
}

std::optional<FlightRecord::Event> event_in(const flight::Record& record, std::size_t thread) {
  if (record.stamp == 0 || record.stamp != record.closing_stamp || record.kind >= kKindCount ||
      record.action > flight::Action::free || record.label_size > record.label.size()) {
    return std::nullopt;
  }
  const auto kind = static_cast<Kind>(record.kind);
  const std::string label(record.label.data(), record.label_size);
  return {{thread, record.stamp, seconds(record.time), record.action, kind,
           is_kernel(kind) ? readable_name(label) : label, record.bytes}};
}

template <class Part>
Part copy_of(std::string_view bytes) {
  Part part{};
  std::copy_n(bytes.data(), std::min(bytes.size(), sizeof(Part)), reinterpret_cast<char*>(&part));
  return part;
}

/// `start` and `end` are the file's bytes from its beginning, and from its appendix on.
FlightRecord heading_from(std::string_view start, std::string_view end) {
  if (start.empty()) fail("it is empty");
  if (!starts_with(flight::kMagic, start.substr(0, flight::kMagic.size()))) {
    fail("it is not a flight recorder's file");
  }
  const auto header = copy_of<flight::Header>(start);
  if (header.version > flight::kVersion) {
    fail("it has format version {}, and this release reads up to {}; use a newer one",
         header.version, flight::kVersion);
  }
  FlightRecord record;
  record.host = text_in(header.host);
  record.pid = header.pid;
  record.rank = header.rank;
  record.started = seconds(header.started);
  record.state = std::min(header.state, flight::State::signalled);
  if (end.size() < sizeof(flight::Appendix)) return record;
  const auto appendix = copy_of<flight::Appendix>(end);
  record.identity = {text_in(appendix.run), text_in(appendix.launch), text_in(appendix.program)};
  record.rank_count = appendix.rank_count;
  record.host_threads = appendix.threads;
  record.devices = trimmed(text_in(appendix.devices));
  record.signal = appendix.signal;
  return record;
}

void read_thread(const flight::ThreadArea& area, std::size_t index, FlightRecord& record) {
  FlightRecord::ThreadState& state = record.threads.emplace_back();
  state = {index, area.depth, {}};
  for (const flight::Record& slot : area.open) {
    const auto frame = event_in(slot, index);
    if (frame && frame->stamp <= area.depth) state.open.push_back(*frame);
  }
  std::sort(state.open.begin(), state.open.end(),
            [](const auto& a, const auto& b) { return a.stamp < b.stamp; });
  for (const flight::Record& slot : area.ring) {
    if (const auto event = event_in(slot, index)) record.events.push_back(*event);
  }
}

}  // namespace

FlightRecord read_flight_heading(std::istream& in) {
  const auto bytes_at = [&](std::size_t offset, std::size_t size) {
    std::string bytes(size, '\0');
    in.seekg(static_cast<std::streamoff>(offset))
        .read(bytes.data(), static_cast<std::streamsize>(size));
    bytes.resize(static_cast<std::size_t>(in.gcount()));
    return bytes;
  };
  const std::string start = bytes_at(0, sizeof(flight::Header));
  return heading_from(start, bytes_at(sizeof(flight::File), sizeof(flight::Appendix)));
}

FlightRecord read_flight_record(std::string_view bytes) {
  FlightRecord record =
      heading_from(bytes, bytes.substr(std::min(bytes.size(), sizeof(flight::File))));
  if (bytes.size() < sizeof(flight::File)) {
    fail("it is cut short: {} of {} bytes", bytes.size(), sizeof(flight::File));
  }
  const auto file = std::make_unique<flight::WholeFile>();
  std::memcpy(file.get(), bytes.data(), std::min(bytes.size(), sizeof(*file)));
  for (std::size_t index = 0; index < flight::kThreads; ++index) {
    if (file->threads[index].events > 0) read_thread(file->threads[index], index, record);
  }
  std::sort(record.events.begin(), record.events.end(), [](const auto& a, const auto& b) {
    return std::tie(a.time, a.thread, a.stamp) < std::tie(b.time, b.thread, b.stamp);
  });

  constexpr double kLastGasp = 1;  // Other threads go on while a signal is being reported.
  record.outlived_signal =
      record.signal != 0 && !record.events.empty() &&
      record.events.back().time > seconds(file->appendix.signal_time) + kLastGasp;

  for (std::size_t index = 0; index < flight::kSpaces; ++index) {
    const flight::SpaceArea& area = file->spaces[index];
    if (area.peak == 0) continue;
    FlightRecord::Space space{text_in(area.name), area.live, area.peak, {}};
    for (const flight::Record& slot : file->blocks) {
      const auto block = slot.space == index ? event_in(slot, 0) : std::nullopt;
      if (block) space.views.push_back({block->label, kRoot, 1, block->bytes});
    }
    combine(space.views);
    record.spaces.push_back(std::move(space));
  }
  return record;
}

}  // namespace kp
