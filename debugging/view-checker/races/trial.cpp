#include "trial.hpp"

#include <bitset>

#include "guards.hpp"

namespace kp::check {
namespace {

std::uint64_t value_at(const Pair& pair) {
  std::uint64_t value = 0;
  std::memcpy(&value, pointer_to(pair.address), pair.bytes);
  return value;
}

void set_value(const Pair& pair, std::uint64_t value) {
  std::memcpy(pointer_to(pair.address), &value, pair.bytes);
}

/// Keeps each thread's calls, and notes what the second thread of a pair does to its bytes.
class Witness : public Observer {
 public:
  Witness(const Replay& replay, const Pair& pair) : pair_(pair), calls_(replay.thread_count()) {}

  void access(const Moment& now, std::uintptr_t address, std::uint64_t bytes) {
    if (!is_watching || now.thread != pair_.second.moment.thread ||
        address >= pair_.address + pair_.bytes || address + bytes <= pair_.address)
      return;
    if (!has_come && now.site->instruction == pair_.second.site.instruction) {
      has_come = true;
      second = party_at(now.thread, now.site->instruction);
    }
    has_read_ = has_read_ || now.site->access != Access::write;
    if (is_plain_store(now.site->access) && !std::exchange(has_stored, true))
      has_read_first = has_read_;
  }

  void end_block(unsigned thread, const Block& block) {
    if (block.call != 0) calls_[thread].push_back(block.call);
    if (block.returns && !calls_[thread].empty()) calls_[thread].pop_back();
  }

  Race::Party party_at(unsigned thread, std::uintptr_t instruction) const {
    Race::Party party{thread, {instruction}};
    std::copy_n(calls_[thread].rbegin(), std::min(calls_[thread].size(), party.calls.size() - 2),
                party.calls.begin() + 1);
    return party;
  }

  bool is_watching = false;
  bool has_come = false;
  bool has_stored = false;
  bool has_read_first = false;
  Race::Party second;

 private:
  const Pair& pair_;
  CopyVector<CopyVector<std::uintptr_t>> calls_;
  bool has_read_ = false;
};

/// Notes the bytes that a pair's reader stores to, but for those of its stack.
class Stores : public Observer {
 public:
  Stores(const Replay& replay, const Pair& pair) : replay_(replay), pair_(pair) {}

  void access(const Moment& now, std::uintptr_t address, std::uint64_t bytes) {
    if (now.thread != pair_.read().moment.thread || now.site->access == Access::read ||
        replay_.is_on_stack(now.thread, address))
      return;
    for (std::uintptr_t at = address; at < address + bytes; ++at) {
      if (at - pair_.address < pair_.bytes) {
        stored = value_at(pair_);
        continue;
      }
      if (latest_ == pages_.end() || latest_->first != at / kPage)
        latest_ = pages_.try_emplace(at / kPage).first;
      latest_->second[at % kPage] = true;
    }
  }

  std::uint64_t hash() const {
    std::uint64_t hash = 0;
    for (const auto& [page, bytes] : pages_) {
      for (std::uintptr_t at = page * kPage; at < (page + 1) * kPage; ++at) {
        if (bytes[at % kPage]) hash = (hash ^ at << 8U ^ *pointer_to<std::uint8_t>(at)) * kPrime;
      }
    }
    return hash;
  }

  std::optional<std::uint64_t> stored;

 private:
  static constexpr std::uint64_t kPage = 4096;
  static constexpr std::uint64_t kPrime = 0x100000001b3;
  using Pages = CopyMap<std::uintptr_t, std::bitset<kPage>>;

  const Replay& replay_;
  const Pair& pair_;
  Pages pages_;
  Pages::iterator latest_ = pages_.end();
};

/// Stops just before that access. False if it never comes, since the kernel reads a clock.
template <class Observer>
bool run_up_to(Replay& replay, const Pair::Half& half, Observer& observer) {
  const Moment& moment = half.moment;
  while (replay.turns() < moment.turn && !replay.has_ended())
    replay.take_turn(replay.next_thread(), observer);
  replay.probe(half.site.instruction);
  while (!replay.has_ended(moment.thread) && replay.accesses_of(moment.thread) < moment.ordinal) {
    if (replay.take_turn(moment.thread, observer) != Stop::before_probe ||
        replay.accesses_of(moment.thread) < moment.ordinal)
      continue;
    replay.probe(0);
    return true;
  }
  return false;
}

Race::Shape shape_of(const Pair& pair, const Witness& witness) {
  const Access first = pair.first.site.access;
  if (first == Access::atomic || pair.second.site.access == Access::atomic)
    return pair.has_read() ? Race::Shape::read_and_write : Race::Shape::against_atomic;
  if (first == Access::read || !witness.has_stored) return Race::Shape::read_and_write;
  return pair.first.is_update || witness.has_read_first ? Race::Shape::both_update
                                                        : Race::Shape::both_write;
}

/// The other threads run only while the reader waits, so they come out the same whatever it does.
Outcome follow_reader(Replay& replay, const Pair& pair, bool must_store) {
  constexpr std::uint64_t kStepsToStore = 4096;
  const unsigned reader = pair.read().moment.thread;
  const std::uint64_t last_step = replay.steps_of(reader) + kStepsToStore;
  Stores stores(replay, pair);
  while (!replay.has_ended(reader)) {
    if (must_store && !stores.stored && replay.steps_of(reader) > last_step) return {};
    replay.take_turn(replay.waits(reader) ? replay.next_thread() : reader, stores);
  }
  return {stores.hash(), stores.stored};
}

}  // namespace

Verdict try_pair(Replay& replay, const Pair& pair) {
  // The second has needed no more than the steps that it took before, unless it now waits.
  const std::uint64_t most_steps = pair.second_steps + pair.second_steps / 4 + 16384;
  const unsigned held = pair.first.moment.thread;
  const unsigned other = pair.second.moment.thread;
  const std::uint64_t at_start = value_at(pair);
  Witness witness(replay, pair);
  if (!run_up_to(replay, pair.first, witness)) return {};
  const Race::Party first = witness.party_at(held, pair.first.site.instruction);
  const std::uint64_t when_held = value_at(pair);
  witness.is_watching = true;
  // It goes on a little after its access, since a store may follow a read.
  for (std::uint64_t until = most_steps;
       !replay.has_ended(other) && replay.steps_of(other) < until;) {
    if (const unsigned thread = replay.next_thread(); thread != held)
      replay.take_turn(thread, witness);
    if (witness.has_come) until = std::min(until, replay.steps_of(other) + 256);
  }
  if (!witness.has_come) return {};

  Race race{shape_of(pair, witness), 0, pair.address, first, witness.second};
  if (pair.first.site.access == Access::read ||
      (pair.first.site.access == Access::atomic && pair.second.site.access != Access::read)) {
    std::swap(race.writer, race.other);
  } else {
    replay.take_turn(held, witness);
  }
  // A third thread may have stored the same already.
  return {true, race, when_held != value_at(pair) ? when_held : at_start, value_at(pair)};
}

Outcome outcome_of_flip(Replay& replay, const Pair& pair, std::uint64_t bits) {
  Observer none;
  if (!run_up_to(replay, pair.read(), none)) return {};
  set_value(pair, value_at(pair) ^ bits);
  replay.take_turn(pair.read().moment.thread, none);
  set_value(pair, value_at(pair) ^ bits);
  return follow_reader(replay, pair, false);
}

Outcome outcome_of_value(Replay& replay, const Pair& pair, std::uint64_t value, bool must_store) {
  Observer none;
  if (!run_up_to(replay, pair.read(), none)) return {};
  set_value(pair, value);
  return follow_reader(replay, pair, must_store);
}

}  // namespace kp::check
