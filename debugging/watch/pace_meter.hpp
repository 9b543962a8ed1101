#pragma once

#include <cstdint>
#include <deque>
#include <optional>

namespace kp {

/// The seconds per call of one path, at first and lately, from its count at each look.
class PaceMeter {
 public:
  void look(double time, std::uint64_t calls) {
    ++looks_;
    if (!recent_.empty() && calls == recent_.back().calls) return;
    const bool has_just_moved = !recent_.empty();
    // The first look falls anywhere within a call, so the measure starts where the count moves.
    if (has_just_moved && !has_moved_) recent_.clear();
    has_moved_ = has_just_moved;
    recent_.push_back({time, calls, looks_});
    while (recent_.size() > 2 && is_long_enough(recent_[1])) recent_.pop_front();
    if (at_first_ || !is_long_enough(recent_.front())) return;
    at_first_ = pace();
    first_ended_ = time;
  }

  /// Nothing until the two are of different calls.
  std::optional<std::pair<double, double>> at_first_and_now() const {
    if (!at_first_ || recent_.front().time < first_ended_) return std::nullopt;
    return std::pair(*at_first_, pace());
  }

  /// Whether the path has been left out for so long that its loop must have ended.
  bool has_ended() const {
    if (recent_.empty()) return false;
    const std::uint64_t span = recent_.back().look - recent_.front().look;
    return looks_ - recent_.back().look > 2 * span + kLeast;
  }

 private:
  static constexpr std::uint64_t kLeast = 10;  // Looks, and calls: a count is off by at most one.

  struct Sight {
    double time;
    std::uint64_t calls;
    std::uint64_t look;
  };

  bool is_long_enough(const Sight& from) const {
    return recent_.back().calls - from.calls >= kLeast && recent_.back().look - from.look >= kLeast;
  }
  double pace() const {
    return (recent_.back().time - recent_.front().time) /
           static_cast<double>(recent_.back().calls - recent_.front().calls);
  }

  std::deque<Sight> recent_;
  std::uint64_t looks_ = 0;
  bool has_moved_ = false;
  std::optional<double> at_first_;
  double first_ended_ = 0;
};

}  // namespace kp
