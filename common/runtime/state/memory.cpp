#include "runtime/state/memory.hpp"

#include <algorithm>
#include <utility>

#include "runtime/kokkos/names.hpp"

namespace kp {

std::size_t BlockTable::home_of(const void* pointer) const {
  const std::uint64_t mixed = reinterpret_cast<std::uintptr_t>(pointer) * kGoldenRatio;
  return ((mixed ^ mixed >> 32U) * kGoldenRatio >> 32U) & (slots_.size() - 1);
}

std::size_t BlockTable::slot_of(const void* pointer) const {
  std::size_t at = home_of(pointer);
  while (slots_[at].pointer != nullptr && slots_[at].pointer != pointer) {
    at = (at + 1) & (slots_.size() - 1);
  }
  return at;
}

const Block* BlockTable::find(const void* pointer) const {
  const Block& block = slots_[slot_of(pointer)];
  return block.pointer != nullptr ? &block : nullptr;
}

void BlockTable::insert(const Block& block) {
  if ((count_ + 1) * 2 > slots_.size()) {
    for (const Block& old : std::exchange(slots_, ShelteredVector<Block>(slots_.size() * 2))) {
      if (old.pointer != nullptr) slots_[slot_of(old.pointer)] = old;
    }
  }
  slots_[slot_of(block.pointer)] = block;
  ++count_;
}

std::optional<Block> BlockTable::take(const void* pointer) {
  std::size_t hole = slot_of(pointer);
  if (slots_[hole].pointer == nullptr) return std::nullopt;
  const Block taken = slots_[hole];
  // Closes the hole, so that searches need no markers for deleted slots.
  const std::size_t mask = slots_.size() - 1;
  for (std::size_t at = (hole + 1) & mask; slots_[at].pointer != nullptr; at = (at + 1) & mask) {
    if (((at - home_of(slots_[at].pointer)) & mask) >= ((at - hole) & mask)) {
      slots_[hole] = slots_[at];
      hole = at;
    }
  }
  slots_[hole].pointer = nullptr;
  --count_;
  return taken;
}

void Usage::add(const Block& block, Nanoseconds& time) {
  live += block.bytes;
  if (live <= peak) return;
  if (time == 0) time = now();
  peak = live;
  peak_time = time;
  peak_block = block;
  freed_since_peak.clear();
}

void Usage::remove(const Block& block) {
  live -= block.bytes;
  if (block.serial <= peak_block.serial) freed_since_peak.push_back(block);
}

MemorySpace::MemorySpace(std::string space_name, std::uint32_t position, MemoryFamily& of_family)
    : name(std::move(space_name)), index(position), family(of_family) {
  const std::size_t count = std::min(name.size() + 1, sizeof(start_));
  std::memcpy(&start_, name.c_str(), count);
  std::memset(&start_mask_, 0xff, count);
}

void MemorySpace::add(const void* pointer, std::uint64_t bytes, Site site, Nanoseconds& time) {
  const Block block{pointer, bytes, ++family.serial, site};
  blocks.insert(block);
  usage.add(block, time);
  family.usage.add(block, time);
}

std::optional<Block> MemorySpace::remove(const void* pointer) {
  const std::optional<Block> block = blocks.take(pointer);
  if (block) {
    usage.remove(*block);
    family.usage.remove(*block);
  }
  return block;
}

MemorySpace& MemoryLedger::add_space(const SpaceHandle& handle) {
  const std::string name(handle.name.data(),
                         strnlen(handle.name.data(), MemorySpace::kLongestName));
  const std::lock_guard lock(mutex_);
  if (MemorySpace* known = find(handle)) return *known;
  const std::string_view back_end = family_of_space(name);
  if (!back_end.empty()) has_device_space_ = true;
  const std::string_view family_name = back_end.empty() ? name : back_end;
  const auto known = std::find_if(families_.begin(), families_.end(),
                                  [&](const auto& family) { return family.name == family_name; });
  const bool is_new = known == families_.end();
  MemoryFamily& family = is_new ? families_.emplace_back() : *known;
  if (is_new) family.name = family_name;

  return spaces_.add(std::make_unique<MemorySpace>(name, space_count_++, family));
}

std::vector<Block> MemoryLedger::blocks_at_peak(const Usage& usage) const {
  std::vector<Block> blocks = usage.freed_since_peak;
  for_each([&](const MemorySpace& space) {
    if (&space.usage != &usage && &space.family.usage != &usage) return;
    space.blocks.for_each([&](const Block& block) {
      if (block.serial <= usage.peak_block.serial) blocks.push_back(block);
    });
  });
  return blocks;
}

}  // namespace kp
