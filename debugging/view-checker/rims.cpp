#include "rims.hpp"

#include <unistd.h>

#include <cstring>

#include "cuda_calls.hpp"

namespace kp::check {
namespace {

std::array<std::uint64_t, 2> poison_of(const View& view) {
  const Element element = view.scan.element;
  return {view.rim->marks[0].as_word_of(element), view.rim->marks[1].as_word_of(element)};
}

/// It shares a word with the last element, so no hash can cover it. Only guarded Views have any.
std::uint32_t padding_of(const View& view) {
  const Header& header = *view.header;
  return header.data_bytes < 8 * header.data.words
             ? *pointer_to<std::uint32_t>(header.data.end() - 4)
             : 0;
}

}  // namespace

Span Rims::room_after(const View& view) {
  const std::uint64_t bytes = view.header->record_bytes;
  const std::uintptr_t start = rounded_up(view.block + bytes, 8);
  if (view.is_guarded()) return span_between(start, rounded_up(start, getpagesize()));
  const std::uint64_t room = views_.room_of(view);
  const std::uint64_t spare = std::max(view.block + room, start) - start;
  if (view.home == Home::host) return {start, std::min(spare, kCanaryBytes) / 8};
  // The driver may tell the size of a whole pool, of which the rest is not ours.
  if (room == bytes + red_zone_bytes(bytes)) return {start, spare / 8};
  log_.count_skipped("Views of CUDA with no red zone after their end, which takes CUPTI");
  return {start, 0};
}

void Rims::add(View& view, std::vector<Damage>& damage) {
  Memory& memory = views_.memory_of(view);
  const std::uintptr_t data = view.header->data.start;
  Rim& rim = view.rim.emplace();
  rim.seen = view.seen;
  rim.marks = {origins_.add(MarkOrigins::Kind::before_start, view),
               origins_.add(MarkOrigins::Kind::past_end, view)};
  rim.before = span_between(
      view.is_guarded() ? rounded_down(view.block - kLeadBytes, getpagesize()) : view.block, data);
  rim.after = room_after(view);
  // Kokkos needs only its record's address and the label, and in release 3 the word before them.
  const bool keeps_lead =
      view.is_guarded() && *pointer_to<std::uintptr_t>(view.block - 8) == view.block - kLeadBytes;
  rim.header_start = view.block - (keeps_lead ? 8 : 0);
  const std::uintptr_t header_end =
      std::min(data, view.block + 8 + rounded_up(view.label.size() + 1, 8));
  rim.header.resize((header_end - rim.header_start) / 8);
  if (!memory.read(rim.header_start, rim.header.data(), 8 * rim.header.size()))
    return view.rim.reset();
  rim.padding = padding_of(view);
  if (view.is_guarded()) find_damage(view, {0, 0}, damage);  // A new mapping holds zeros.

  const std::array<std::uint64_t, 2> poison = poison_of(view);
  for (const auto& [span, word] :
       {std::pair(span_between(rim.before.start, rim.header_start), poison[0]),
        {span_between(header_end, data), poison[0]},
        {rim.after, poison[1]}}) {
    if (span.words != 0) memory.fill(span, word);
  }
  const std::vector<std::uint64_t> hashes = hashes_of({&view});
  if (hashes.empty()) return view.rim.reset();
  rim.hash = hashes[0];
}

/// Empty if the memory has failed.
std::vector<std::uint64_t> Rims::hashes_of(const ViewList& views) {
  ViewList owners;
  owners.reserve(2 * views.size());
  scans_.clear();
  for (View* view : views) {
    for (const Span span : {view->rim->before, view->rim->after}) {
      owners.push_back(view);
      scans_.push_back({span, Element::unknown, nullptr, 0, true});
    }
  }
  std::vector<std::uint64_t> hashes;
  if (!views_.run_scans(owners, scans_)) return hashes;
  hashes.reserve(views.size());
  for (std::size_t at = 0; at < scans_.size(); at += 2)
    hashes.push_back(scans_[at].hash + 3 * scans_[at + 1].hash);
  return hashes;
}

std::uint64_t Rims::check(const ViewList& views, Seen now, std::vector<Damage>& damage) {
  ViewList whole;
  whole.reserve(views.size());
  std::copy_if(views.begin(), views.end(), std::back_inserter(whole),
               [](const View* view) { return view->rim && view->is_readable(); });
  const std::vector<std::uint64_t> hashes = hashes_of(whole);
  std::uint64_t bytes = 0;
  for (std::size_t index = 0; index < hashes.size(); ++index) {
    View& view = *whole[index];
    Rim& rim = *view.rim;
    bytes += 8 * (rim.before.words + rim.after.words);
    if (hashes[index] == rim.hash && padding_of(view) == rim.padding) {
      rim.seen = now;
      continue;
    }
    find_damage(view, poison_of(view), damage);
    view.rim.reset();
  }
  return bytes;
}

/// `words` are what each side should hold.
void Rims::find_damage(View& view, std::array<std::uint64_t, 2> words,
                       std::vector<Damage>& damage) {
  const Rim& rim = *view.rim;
  const auto contents = [&](Span span) {
    std::vector<std::uint64_t> held(span.words);
    if (span.words != 0 && !views_.memory_of(view).read(span.start, held.data(), 8 * span.words))
      held.clear();
    return held;
  };
  const std::vector<std::uint64_t> before = contents(rim.before);
  for (std::size_t at = before.size(); at-- > 0;) {
    const std::uintptr_t address = rim.before.start + 8 * at;
    const std::size_t in_header = (address - rim.header_start) / 8;
    const std::uint64_t change =
        before[at] ^ (in_header < rim.header.size() ? rim.header[in_header] : words[0]);
    if (change == 0) continue;
    damage.push_back({&view, address + (high_half(change) != 0 ? 4 : 0), rim.seen});
    break;
  }
  if (padding_of(view) != rim.padding)
    return damage.push_back({&view, view.header->data.end() - 4, rim.seen});
  const std::vector<std::uint64_t> after = contents(rim.after);
  for (std::size_t at = 0; at < after.size(); ++at) {
    const std::uint64_t change = after[at] ^ words[1];
    if (change != 0)
      return damage.push_back(
          {&view, rim.after.start + 8 * at + (low_half(change) == 0 ? 4 : 0), rim.seen});
  }
}

}  // namespace kp::check
