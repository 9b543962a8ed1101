#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>
#include <vector>

namespace kp {

/// Multiplying by it spreads any pattern over the high bits.
inline constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;

/// The hash of a label together with a number that says where it stands.
/// Taking eight bytes at a time, inline, it spares a launch the call to std::hash.
inline std::size_t hash_of(std::string_view label, std::uint64_t place = 0) {
  std::uint64_t hash = label.size() + place * kGoldenRatio;
  const auto mix = [&](std::uint64_t word) {
    hash = (hash ^ word) * kGoldenRatio;
    hash ^= hash >> 32U;
  };
  const auto word_at = [&](std::size_t at) {
    std::uint64_t word = 0;
    std::memcpy(&word, label.data() + at, sizeof(word));
    return word;
  };
  constexpr std::size_t kWord = sizeof(std::uint64_t);
  if (label.size() < kWord) {
    for (const char byte : label) mix(static_cast<unsigned char>(byte));
  } else {
    for (std::size_t at = 0; at + kWord < label.size(); at += kWord) mix(word_at(at));
    mix(word_at(label.size() - kWord));
  }
  mix(0);  // Or the last bytes, where step numbers are, would miss the low bits.
  return hash;
}

/// Finds things that are kept elsewhere, so that a lookup builds no key and an entry allocates
/// nothing. `Handle{}` marks a free slot, so it is no thing's handle.
/// A look-up measured a third of std::unordered_map's with a std::string key (own_parts).
template <class Handle>
class HashIndex {
 public:
  /// The handle that `matches`, or else the one that `make` returns; `second` says if it is new.
  template <class Matches, class Make>
  std::pair<Handle, bool> find_or_add(std::size_t hash, Matches matches, Make make) {
    const std::size_t at = slot_of(hash, matches);
    if (slots_[at].handle != Handle{}) return {slots_[at].handle, false};
    const Handle added = make();
    slots_[at] = {hash, added};
    reserve(++count_);
    return {added, true};
  }

  /// `Handle{}` if none `matches`.
  template <class Matches>
  Handle find(std::size_t hash, Matches matches) const {
    return slots_[slot_of(hash, matches)].handle;
  }

  void reserve(std::size_t count) {
    std::size_t size = slots_.size();
    while (size < count * 2) size *= 2;
    if (size == slots_.size()) return;
    std::vector<Slot> larger(size);
    for (const Slot& slot : slots_) {
      if (slot.handle == Handle{}) continue;
      std::size_t at = slot.hash & (size - 1);
      while (larger[at].handle != Handle{}) at = (at + 1) & (size - 1);
      larger[at] = slot;
    }
    slots_ = std::move(larger);
  }

 private:
  struct Slot {
    std::size_t hash = 0;
    Handle handle{};
  };

  template <class Matches>
  std::size_t slot_of(std::size_t hash, Matches& matches) const {
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = hash & mask;
    while (slots_[at].handle != Handle{} &&
           !(slots_[at].hash == hash && matches(slots_[at].handle))) {
      at = (at + 1) & mask;
    }
    return at;
  }

  // Open addressing; a power of two, at most half full.
  std::vector<Slot> slots_ = std::vector<Slot>(64);
  std::size_t count_ = 0;
};

}  // namespace kp
