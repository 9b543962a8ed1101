// Puts marks round each View, and finds the writes that spoil them.
#pragma once

#include <optional>
#include <vector>

#include "mark_origins.hpp"

namespace kp::check {

class Rims {
 public:
  /// A write beside a View.
  struct Damage {
    View* view;
    std::uintptr_t address;  ///< The nearest to the data on that side.
    Seen seen;               ///< When the rim was last whole.
  };

  Rims(Views& views, MarkOrigins& origins, FaultLog& log)
      : views_(views), origins_(origins), log_(log) {}

  /// For a View whose header has just been verified. Adds what was written beside it before.
  void add(View& view, std::vector<Damage>& damage);
  /// A rim that has been found spoilt is not looked at again. Returns the bytes that were read.
  std::uint64_t check(const ViewList& views, Seen now, std::vector<Damage>& damage);

 private:
  Span room_after(const View& view);
  std::vector<std::uint64_t> hashes_of(const ViewList& views);
  void find_damage(View& view, std::array<std::uint64_t, 2> words, std::vector<Damage>& damage);

  Views& views_;
  MarkOrigins& origins_;
  FaultLog& log_;
  std::vector<Scan> scans_;
};

}  // namespace kp::check
