#include "inputs/flight_record.hpp"

#include <algorithm>
#include <cstring>
#include <memory>
#include <optional>
#include <sstream>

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

/// Returns the bytes that the file has of it.
template <class Part>
std::string_view read_part(std::istream& in, std::size_t offset, Part& part) {
  auto* bytes = reinterpret_cast<char*>(&part);
  in.seekg(static_cast<std::streamoff>(offset)).read(bytes, sizeof(part));
  return {bytes, static_cast<std::size_t>(in.gcount())};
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
  flight::Header header{};
  const std::string_view magic = read_part(in, 0, header).substr(0, flight::kMagic.size());
  if (magic.empty()) fail("it is empty");
  if (!starts_with(flight::kMagic, magic)) fail("it is not a flight recorder's file");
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
  flight::Appendix appendix{};
  if (read_part(in, sizeof(flight::File), appendix).size() < sizeof(appendix)) return record;
  record.identity = {text_in(appendix.run), text_in(appendix.launch), text_in(appendix.program)};
  record.rank_count = appendix.rank_count;
  record.host_threads = appendix.threads;
  record.devices = trimmed(text_in(appendix.devices));
  record.signal = appendix.signal;
  return record;
}

FlightRecord read_flight_record(std::string_view bytes) {
  std::istringstream in{std::string(bytes)};
  FlightRecord record = read_flight_heading(in);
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
