#include "flight_record.hpp"

#include <algorithm>
#include <cstring>
#include <memory>
#include <optional>
#include <stdexcept>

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

std::unique_ptr<flight::File> checked_copy(std::string_view bytes) {
  if (bytes.empty()) throw std::runtime_error("it is empty");
  if (!starts_with(flight::kMagic, bytes.substr(0, flight::kMagic.size()))) {
    throw std::runtime_error("it is not a flight recorder's file");
  }
  auto file = std::make_unique<flight::File>();
  std::memcpy(file.get(), bytes.data(), std::min(bytes.size(), sizeof(flight::File)));
  if (file->header.version > flight::kVersion) {
    throw std::runtime_error(
        formatted("it has format version {}, and this release reads up to {}; use a newer one",
                  file->header.version, flight::kVersion));
  }
  if (bytes.size() < sizeof(flight::File)) {
    throw std::runtime_error(
        formatted("it is cut short: {} of {} bytes", bytes.size(), sizeof(flight::File)));
  }
  return file;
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

FlightRecord read_flight_record(std::string_view bytes) {
  const std::unique_ptr<flight::File> file = checked_copy(bytes);
  FlightRecord record;
  record.host = text_in(file->header.host);
  record.pid = file->header.pid;
  record.rank = file->header.rank;
  record.state = std::min(file->header.state, flight::State::signalled);
  for (std::size_t index = 0; index < flight::kThreads; ++index) {
    if (file->threads[index].events > 0) read_thread(file->threads[index], index, record);
  }
  std::sort(record.events.begin(), record.events.end(), [](const auto& a, const auto& b) {
    return std::tie(a.time, a.thread, a.stamp) < std::tie(b.time, b.thread, b.stamp);
  });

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
