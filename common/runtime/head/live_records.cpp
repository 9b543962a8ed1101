#include "runtime/head/live_records.hpp"

#include <algorithm>
#include <cstdlib>

#include "runtime/base/text.hpp"
#include "runtime/kokkos/allocation_record.hpp"
#include "runtime/kokkos/names.hpp"

namespace kp {
namespace {

/// A search reads no more than this, which takes about a second.
constexpr std::uint64_t kMostBytesRead = 2ULL << 30U;
/// A larger mapping is a sanitizer's shadow, or only reserves addresses.
constexpr std::uint64_t kLargestHeap = 256ULL << 30U;
constexpr std::size_t kWordsAtOnce = 8192;

/// `Cuda` for a name that goes on with `NS_9CudaSpaceE`, which is then taken off.
std::string take_space_name(std::string_view& mangled) {
  if (!starts_with(mangled, "NS_")) return {};
  mangled.remove_prefix(3);
  std::string_view name;
  while (const std::size_t length = std::strtoul(mangled.data(), nullptr, 10)) {
    mangled.remove_prefix(std::min(mangled.find_first_not_of("0123456789"), mangled.size()));
    name = mangled.substr(0, length);
    mangled.remove_prefix(name.size());
  }
  if (!starts_with(mangled, "E") || !ends_with(name, "Space")) return {};
  mangled.remove_prefix(1);
  if (!starts_with(name, "Open")) name.remove_suffix(5);  // OpenMPTarget and OpenACC keep it.
  return name == "Host" || !family_of_space(name).empty() ? std::string(name) : "";
}

}  // namespace

LiveRecords::LiveRecords() {
  std::size_t first_other = 0;
  for (const auto& [start, end, offset, rights, path] : parse_maps(own_maps())) {
    const AddressRange range{start, end};
    const bool is_heap =
        path.empty() || starts_with(path, "[anon") || starts_with(path, "/anon_hugepage");
    if (path == "[heap]") {
      heaps_.insert(heaps_.begin(), range);
      ++first_other;
    } else if (is_heap && starts_with(rights, "rw") && rights[3] == 'p') {
      if (range.end - range.start <= kLargestHeap) heaps_.push_back(range);
    } else if (starts_with(path, "/") && !starts_with(path, "/dev/nvidia") && rights[3] == 'p') {
      binaries_.push_back(range);
    }
  }
  // The largest mappings hold the program's arrays, and hardly a record.
  std::sort(heaps_.begin() + static_cast<std::ptrdiff_t>(first_other), heaps_.end(),
            [](AddressRange a, AddressRange b) { return a.end - a.start < b.end - b.start; });
}

bool LiveRecords::is_mapped(std::uintptr_t address) const {
  char byte = 0;
  return memory_.read(address, &byte, 1);
}

bool LiveRecords::is_in_binary(std::uintptr_t address) const {
  const auto found =
      std::upper_bound(binaries_.begin(), binaries_.end(), address,
                       [](std::uintptr_t it, AddressRange in) { return it < in.end; });
  return found != binaries_.end() && address >= found->start;
}

const LiveRecords::Class& LiveRecords::class_with(std::uintptr_t virtual_functions) {
  constexpr std::string_view kRecord = "N6Kokkos4Impl22SharedAllocationRecordI";
  const auto [known, is_new] = classes_.try_emplace(virtual_functions);
  if (!is_new) return known->second;
  const std::string name = memory_.class_with(virtual_functions);
  if (!starts_with(name, kRecord)) return known->second;
  std::string_view rest = std::string_view(name).substr(kRecord.size());
  if (starts_with(rest, "v")) return known->second;  // The base of all: it has been destroyed.
  return known->second = {true, !ends_with(rest, "EvEE"), take_space_name(rest)};
}

/// A std::string of libstdc++ starts with its letters' address and their number.
std::optional<std::string> LiveRecords::string_at(std::uintptr_t address) const {
  constexpr std::uint64_t kLongest = 4096;
  std::array<std::uint64_t, 2> words{};
  if (!memory_.read(address, words.data(), sizeof(words)) || words[1] > kLongest) return {};
  std::string text(words[1] + 1, '\0');
  if (!memory_.read(words[0], text.data(), text.size()) || text.find('\0') != words[1]) return {};
  text.pop_back();
  return text;
}

std::optional<LiveRecord> LiveRecords::at(std::uintptr_t address) {
  StoredRecord record;
  if (!memory_.read(address, &record, sizeof(record)) || !is_in_binary(record.virtual_functions) ||
      !is_in_binary(record.deallocate))
    return {};
  const Class& type = class_with(record.virtual_functions);
  if (!type.is_record) return {};

  // A debug build has three pointers before the count, of which the first is to a variable.
  std::uintptr_t count_at = address + offsetof(StoredRecord, references);
  std::uintptr_t word = 0;
  if (memory_.read(count_at, &word, sizeof(word)) && record.references > 0xffffU && word % 8 == 0 &&
      is_mapped(word))
    count_at += 3 * sizeof(word);
  std::int32_t references = 0;
  // A View counts itself only once it is initialised; its record changes class as it is destroyed.
  if (!memory_.read(count_at, &references, sizeof(references)) ||
      references < (type.has_elements ? 0 : 1))
    return {};

  LiveRecord live{address,        record.block, record.bytes, type.space, string_at(count_at + 8),
                  references == 0};
  if (type.space != "Host") return live;
  StoredHeader header{};
  if (!memory_.read(record.block, &header, sizeof(header)) || header.record != address) return {};
  // Early releases have the label only in the header, which cuts it short.
  if (!live.label || live.label->substr(0, StoredHeader::kLongestLabel) != header.label())
    live.label = header.label();
  return live;
}

std::optional<LiveRecord> LiveRecords::of_host_block(std::uintptr_t block) {
  std::uintptr_t address = 0;
  std::optional<LiveRecord> record;
  if (memory_.read(block, &address, sizeof(address))) record = at(address);
  return record && record->block == block ? record : std::nullopt;
}

bool LiveRecords::search_in(AddressRange range, std::vector<LiveRecord>& found) {
  constexpr std::size_t kOverlap = 3;
  return for_each_resident_part(range.start, range.end, [&](std::uintptr_t at, std::uintptr_t end) {
    for (; at < end; at += 8 * kWordsAtOnce) {
      const std::uint64_t bytes = std::min<std::uint64_t>(end - at, 8 * kWordsAtOnce);
      if (bytes > bytes_left_) return false;
      bytes_left_ -= bytes;
      const std::size_t count = memory_.read_some(at, words_.data(), bytes + 8 * kOverlap) / 8;
      const std::uint64_t* words = words_.data();
      for (std::size_t index = 0; index + kOverlap < count; ++index) {
        const std::uint64_t* word = words + index;
        if (word[2] - kHeaderBytes >= 1ULL << 44U || word[1] == 0 || !is_in_binary(word[0]) ||
            !is_in_binary(word[3]) || !class_with(word[0]).is_record)
          continue;
        if (std::optional<LiveRecord> record = this->at(at + 8 * index))
          found.push_back(std::move(*record));
      }
      explicit_bzero(words_.data(), 8 * count);  // Or the search would find its own copies.
    }
    return true;
  });
}

bool LiveRecords::search(std::vector<AddressRange> skipped, std::vector<LiveRecord>& found) {
  words_.resize(kWordsAtOnce + 3);
  bytes_left_ = kMostBytesRead;
  std::sort(skipped.begin(), skipped.end(),
            [](AddressRange a, AddressRange b) { return a.start < b.start; });
  for (AddressRange rest : heaps_) {
    auto next = std::lower_bound(skipped.begin(), skipped.end(), rest.start,
                                 [](AddressRange it, std::uintptr_t at) { return it.end <= at; });
    for (; next != skipped.end() && next->start < rest.end; ++next) {
      if (next->start > rest.start && !search_in({rest.start, next->start}, found)) return false;
      rest.start = std::max(rest.start, next->end - next->end % 8);
    }
    if (rest.start < rest.end && !search_in(rest, found)) return false;
  }
  return true;
}

}  // namespace kp
