#include "runtime/head/ledger_repair.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "runtime/kokkos/allocation_record.hpp"
#include "runtime/kokkos/names.hpp"

namespace kp {
namespace {

std::uintptr_t address_of(const Block& block) {
  return reinterpret_cast<std::uintptr_t>(block.pointer);
}

std::optional<std::string_view> label_of(const Block& block) {
  const Path* path = block.site.path;
  return path != nullptr && !path->is_folded() ? std::optional(path->label()) : std::nullopt;
}

}  // namespace

void LedgerRepair::note_gap() {
  const std::lock_guard lock(mutex_);
  run_.memory.for_each([&](const MemorySpace& space) {
    const std::lock_guard family_lock(space.family.lock);
    latest_in_doubt_[&space] = space.family.serial;
  });
}

bool LedgerRepair::is_affordable(bool is_urgent) const {
  const int free_repairs = is_urgent ? 64 : 4;
  const int share = is_urgent ? 2 : 100;
  return repairs_ < free_repairs || time_spent_ * share <= now() - run_.start;
}

std::vector<LedgerRepair::Entry> LedgerRepair::entries() const {
  const std::lock_guard lock(mutex_);
  std::vector<Entry> all;
  run_.memory.for_each([&](const MemorySpace& space) {
    const auto latest = latest_in_doubt_.find(&space);
    const std::uint64_t serial = latest != latest_in_doubt_.end() ? latest->second : 0;
    const std::lock_guard family_lock(space.family.lock);
    space.blocks.for_each([&](const Block& it) {
      all.push_back({&space, it, it.serial <= serial});
    });
  });
  // Tools then get the frees in the same order in every run.
  std::sort(all.begin(), all.end(),
            [](const Entry& a, const Entry& b) { return a.block.serial > b.block.serial; });
  return all;
}

bool LedgerRepair::fits(const Block& block, const LiveRecord& record) {
  const std::uint64_t header = header_bytes_of(record.bytes, block.bytes);
  const std::optional<std::string_view> label = label_of(block);
  constexpr std::size_t kKept = StoredHeader::kLongestLabel;
  if (header == 0 ||
      (label && record.label && label->substr(0, kKept) != record.label->substr(0, kKept)))
    return false;
  header_bytes_ = header;
  return true;
}

// Blocks taken straight from a memory space never had a record.
bool LedgerRepair::drop_if_freed(Thread& thread, const Entry& entry, bool is_surely_gone) {
  const std::string_view label = label_of(entry.block).value_or("");
  if (!is_surely_gone && is_kokkos_scratch(label)) return false;
  if (!is_surely_gone && label == kUnlabelledBlock) {
    unproven_.push_back(entry);
    return false;
  }
  allocations_.drop(thread, entry.space->name, std::string(label).c_str(), entry.block);
  return true;
}

std::uint64_t LedgerRepair::header_bytes() {
  if (header_bytes_ != 0) return header_bytes_;
  const std::lock_guard lock(run_.rare_events);
  const auto value_of = [&](const char* key) {
    const auto found = run_.facts.metadata.find(key);
    return found != run_.facts.metadata.end() ? found->second : std::string();
  };
  const bool is_for_amd =
      value_of("KOKKOS_ENABLE_HIP") == "yes" && release_number(value_of("Kokkos Version")) >= 306;
  return is_for_amd ? 2 * kHeaderBytes : kHeaderBytes;
}

bool LedgerRepair::adopt(Thread& thread, LiveRecords& records, std::vector<LiveRecord>& found) {
  // The View that is being made is the latest.
  std::stable_partition(found.begin(), found.end(),
                        [](const LiveRecord& it) { return !it.is_new; });
  bool has_all = true;
  const std::uint64_t header = header_bytes();
  for (const LiveRecord& record : found) {
    if (record.space.empty() || record.bytes < header) continue;
    if (!record.label) {
      has_all = false;
      continue;
    }
    // A back end's first scratch is older than the tools, and is freed after them.
    if (is_kokkos_scratch(*record.label)) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): only a key, never followed.
    const auto* pointer = reinterpret_cast<const void*>(record.block);
    allocations_.adopt(thread, record.space, record.label->c_str(), pointer,
                       record.bytes == header ? header : record.bytes - header, record.is_new,
                       [&] { return records.at(record.address).has_value(); });
  }
  return has_all;
}

bool LedgerRepair::compare(Thread& thread, const void* freed) {
  LiveRecords records;
  if (!records.is_usable()) return false;
  unproven_.clear();

  // The host's blocks lead to their records, and need not be searched themselves.
  std::vector<AddressRange> views;
  std::vector<Entry> elsewhere;
  std::unordered_set<std::uintptr_t> known;
  for (const Entry& entry : entries()) {
    const std::uintptr_t address = address_of(entry.block);
    const bool is_in_doubt = entry.is_in_doubt && entry.block.pointer != freed;
    if (is_in_doubt && entry.space->name != "Host") {
      elsewhere.push_back(entry);
      continue;
    }
    if (is_in_doubt) {
      const std::optional<LiveRecord> record = records.of_host_block(address);
      if (!(record && fits(entry.block, *record)) &&
          drop_if_freed(thread, entry, record || !records.is_mapped(address)))
        continue;
    }
    known.insert(address);
    constexpr std::uint64_t kWorthSkipping = 1U << 16U;
    if (entry.space->name == "Host" && entry.block.bytes >= kWorthSkipping)
      views.push_back({address, address + entry.block.bytes});
  }

  std::vector<LiveRecord> found;
  const bool is_whole = records.search(std::move(views), found);
  std::unordered_map<std::uintptr_t, const LiveRecord*> by_block;
  for (const LiveRecord& record : found) by_block[record.block] = &record;
  for (const Entry& entry : elsewhere) {
    const auto record = by_block.find(address_of(entry.block));
    const bool has_record = record != by_block.end();
    const bool is_live = has_record ? fits(entry.block, *record->second) : !is_whole;
    if (is_live || !drop_if_freed(thread, entry, has_record)) known.insert(address_of(entry.block));
  }
  found.erase(std::remove_if(found.begin(), found.end(),
                             [&](const LiveRecord& it) { return known.count(it.block) != 0; }),
              found.end());
  return adopt(thread, records, found) && is_whole;
}

bool LedgerRepair::run(Thread& thread, const void* freed) {
  const Nanoseconds began = now();
  ++repairs_;
  const bool is_right = compare(thread, freed);
  const Nanoseconds time = now() - began;
  time_spent_ += time;
  if (run_.facts.metering != Metering::off) thread.stall(*thread.position(), {time});
  return is_right;
}

bool LedgerRepair::holds_unproven_blocks() const {
  return std::any_of(unproven_.begin(), unproven_.end(), [](const Entry& entry) {
    const std::lock_guard lock(entry.space->family.lock);
    const Block* block = entry.space->blocks.find(entry.block.pointer);
    return block != nullptr && block->serial == entry.block.serial;
  });
}

}  // namespace kp
