// Divides all addresses into watched blocks and the gaps between them, and marks who touches what.
#pragma once

#include <algorithm>

#include "replay.hpp"
#include "search.hpp"

namespace kp::check {

struct Area {
  /// The largest number of bytes, up to 8, that divides the bounds of all accesses to it.
  unsigned unit() const { return 1U << __builtin_ctz(*odd_bits | 8U); }

  std::uintptr_t start = 0;
  std::uint64_t bytes = 0;
  const Watched* watched = nullptr;  ///< Null for a gap.
  std::uint8_t* marks = nullptr;     ///< One for each 8 bytes.
  std::uint8_t* odd_bits = nullptr;
};

/// A mark has the first thread to touch the word, and these two bits.
inline constexpr std::uint8_t kWritten = 0x40;
inline constexpr std::uint8_t kShared = 0x80;
constexpr bool is_contested(std::uint8_t mark) { return mark >= (kWritten | kShared); }

class Areas {
 public:
  static std::uint64_t marks_for(const std::vector<Watched>& watched) {
    std::uint64_t marks = 0;
    for (const Watched& it : watched) marks += it.bytes / 8 + 2;
    return marks;
  }

  Areas(const std::vector<Watched>& watched, std::uint8_t* marks) {
    std::uintptr_t end = 0;
    for (const Watched& it : watched) {
      all_.push_back({end, it.start - end});
      all_.push_back({it.start, it.bytes, &it, marks + 1, marks});
      marks += it.bytes / 8 + 2;
      end = it.start + it.bytes;
    }
    all_.push_back({end, ~std::uintptr_t{0} - end});
  }

  const Area& of(const Site& site, std::uintptr_t address) const {
    if (site.area == nullptr || address - site.area->start >= site.area->bytes) {
      site.area = &*std::prev(
          std::upper_bound(all_.begin(), all_.end(), address,
                           [](std::uintptr_t at, const Area& area) { return at < area.start; }));
    }
    return *site.area;
  }
  std::size_t size() const { return all_.size(); }
  std::size_t index_of(const Area& area) const { return &area - all_.data(); }

 private:
  std::vector<Area> all_;
};

/// The observer of the first replay.
class Marker : public Observer {
 public:
  struct Result {
    bool is_contested;
    std::uint64_t threads;  ///< A bit for each that touched a watched block.
  };

  Marker(const Areas& areas, Result& result) : areas_(areas), result_(result) {}

  void access(const Moment& now, std::uintptr_t address, std::uint64_t bytes) {
    const Area& area = areas_.of(*now.site, address);
    if (area.watched == nullptr || bytes == 0) return;
    if (now.thread != thread_) {
      thread_ = now.thread;
      own_ = 1 + thread_ % (kWritten - 1);
      result_.threads |= std::uint64_t{1} << own_;
    }
    const unsigned own = own_;
    const Access access = now.site->access;
    const unsigned written =
        is_plain_store(access) || (access == Access::atomic && area.watched->is_scratch) ? kWritten
                                                                                         : 0;
    const std::uint64_t offset = address - area.start;
    if (const std::uint8_t odd = (offset | bytes) & 7U; (odd & ~*area.odd_bits) != 0)
      *area.odd_bits |= odd;
    std::uint8_t* const last = area.marks + (std::min(offset + bytes, area.bytes) - 1) / 8;
    for (std::uint8_t* mark = area.marks + offset / 8; mark <= last; ++mark) {
      const unsigned first = *mark % kWritten;
      const unsigned who = first == 0 ? own : first != own ? kShared : 0;
      const auto next = static_cast<std::uint8_t>(*mark | written | who);
      *mark = next;
      if (is_contested(next)) result_.is_contested = true;
    }
  }

 private:
  const Areas& areas_;
  Result& result_;
  unsigned thread_ = ~0U;
  unsigned own_ = 0;
};

}  // namespace kp::check
