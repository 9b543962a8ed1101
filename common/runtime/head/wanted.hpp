#pragma once

#include <atomic>

#include "runtime/kokkos/kind.hpp"

namespace kp {

/// The kinds of event that the tools want, and those that must first go through a relay. One load
/// tells an event which way to go, and lets one that is neither return at once. Async-signal-safe.
class WantedEvents {
 public:
  /// Where the relayed kinds are in the gate.
  static constexpr KindSet relayed(KindSet kinds) { return kinds << kShift; }

  /// Holds the kinds that go straight to the tools, and the `relayed` ones.
  KindSet gate() const { return gate_.load(std::memory_order_relaxed); }

  operator KindSet() const { return kinds_; }  // NOLINT(google-explicit-constructor)
  WantedEvents& operator=(KindSet kinds) {
    kinds_ = kinds;
    publish();
    return *this;
  }
  WantedEvents& operator|=(KindSet kinds) {
    kinds_ |= kinds;
    publish();
    return *this;
  }
  void set_relayed(KindSet kinds) {
    relayed_ = kinds;
    publish();
  }

 private:
  static constexpr unsigned kShift = 16;
  static_assert(kKindCount <= kShift);

  void publish() {
    const auto right_gate = [this] {
      return kinds_ != 0 ? (kinds_ & ~relayed_) | relayed(relayed_) : 0;
    };
    // Another thread may be doing the same.
    while (gate_ != right_gate()) gate_ = right_gate();
  }

  std::atomic<KindSet> gate_{0};
  std::atomic<KindSet> kinds_{0};
  std::atomic<KindSet> relayed_{0};
};

}  // namespace kp
