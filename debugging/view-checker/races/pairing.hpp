// The observer of the second replay: pairs the accesses that conflict, with no barrier between.
#pragma once

#include "areas.hpp"

namespace kp::check {

/// Two accesses that may race. The sites are copies, since each replay has its own.
struct Pair {
  struct Half {
    Site site;
    Moment moment;
    bool is_update;  ///< It stores what it has worked out from the old value.
  };

  bool has_read() const { return read().site.access == Access::read; }
  const Half& read() const { return first.site.access == Access::read ? first : second; }

  Half first;
  Half second;
  const Watched* watched;
  std::uintptr_t address;
  unsigned bytes;
  std::uint64_t second_steps;  ///< Those of the second's thread by then.
};

/// Orders the threads as C++ does: a fence and then an atomic in one, and that atomic and then a
/// fence in another. Kokkos's barriers are made so, and the atomics that only add have no fences.
class Barriers {
 public:
  explicit Barriers(unsigned threads);

  std::uint32_t epoch_of(unsigned thread) const { return threads_[thread].known[thread]; }
  bool is_before(unsigned thread, std::uint32_t epoch, unsigned present) const {
    return epoch <= threads_[present].known[thread];
  }
  void fence(const Moment& now);
  void atomic(unsigned thread, std::uintptr_t address);
  /// Clang makes a fence and a plain load of the atomic with which a barrier waits.
  bool may_poll(const Moment& read) const {
    return read.ordinal == threads_[read.thread].fence + 1 && epoch_of(read.thread) > 1;
  }
  void poll(unsigned thread, std::uintptr_t address);
  bool has_any() const { return has_any_; }

 private:
  using Clock = CopyVector<std::uint32_t>;
  struct Clocks {
    Clock known;
    Clock passed_on;  ///< What was known at its latest fence, and what its atomics have met since.
    std::uint64_t fence = 0;  ///< The ordinal of the latest.
  };

  CopyVector<Clocks> threads_;
  CopyMap<std::uintptr_t, Clock> atomics_;
  bool has_any_ = false;
};

class Pairing : public Observer {
 public:
  struct Result {
    std::array<Pair, 64> pairs;  ///< The earliest for each two instructions.
    std::size_t count;
    bool has_left_some_out;
    bool has_barriers;
  };

  Pairing(Replay& replay, const Areas& areas, Result& result);

  void access(const Moment& now, std::uintptr_t address, std::uint64_t bytes);
  void fence(const Moment& now) {
    barriers_.fence(now);
    result_.has_barriers = barriers_.has_any();
  }

 private:
  struct Touch {
    Moment moment;
    std::uint32_t epoch;  ///< 0 if there was no such access.
    bool is_update;
  };
  /// What one thread has last done to an element.
  struct History {
    Touch read;
    Touch store;
    Touch atomic;
    std::uint64_t value;  ///< At the end of the turn with that store.
  };
  struct Place {
    const Watched* watched;
    std::uintptr_t address;
    unsigned bytes;
  };

  /// One for each thread; null once there are too many.
  History* histories_of(const Area& area, std::uint64_t element);
  void touch(const Place& place, History* all, Touch now);
  void read(const Place& place, History* all, const Touch& now);
  void atomic(const Place& place, History* all, const Touch& now);
  void store(const Place& place, History* all, Touch now);
  bool conflicts(const Touch& earlier, const Touch& now) const;
  void add(const Place& place, const Touch& first, const Touch& second);

  Replay& replay_;
  const Areas& areas_;
  Result& result_;
  Barriers barriers_;
  CopyVector<std::uint32_t*> numbers_;  // For each area: its elements' histories, counted from 1.
  History* histories_;
  std::uint32_t history_count_ = 0;
};

}  // namespace kp::check
