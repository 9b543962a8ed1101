#include "races/trial.hpp"

#include <optional>

#include "guards.hpp"

namespace kp::check {
namespace {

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
    if (now.site->access == Access::read) block_of_read_ = now.block;
    if (!is_plain_store(now.site->access)) return;
    if (!std::exchange(has_stored, true))
      has_read_first = now.site->access == Access::update || block_of_read_.has_value();
    has_updated = has_updated || now.site->access == Access::update || block_of_read_ == now.block;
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
  bool has_updated = false;  ///< With no test between its read and its store.
  Race::Party second;

 private:
  const Pair& pair_;
  CopyVector<CopyVector<std::uintptr_t>> calls_;
  std::optional<std::uint64_t> block_of_read_;
};

class OutcomeHash : public Observer {
 public:
  OutcomeHash(const Replay& replay, unsigned thread) : replay_(replay), thread_(thread) {}

  void access(const Moment& now, std::uintptr_t address, std::uint64_t bytes) {
    if (!is_watching || now.thread != thread_) return;
    add(address);
    if (now.site->access == Access::read || replay_.is_on_stack(thread_, address)) return;
    for (std::uint64_t at = 0; at < bytes; ++at) add(pointer_to<std::uint8_t>(address)[at]);
  }

  bool is_watching = false;
  std::uint64_t hash = 0;

 private:
  void add(std::uint64_t value) { hash = (hash ^ value) * 0x100000001b3; }

  const Replay& replay_;
  const unsigned thread_;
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

std::uint64_t value_at(const Pair& pair) {
  std::uint64_t value = 0;
  std::memcpy(&value, pointer_to(pair.address), pair.bytes);
  return value;
}

Race::Shape shape_of(const Pair& pair, const Witness& witness) {
  const Access first = pair.first.site.access;
  if (first == Access::atomic || pair.second.site.access == Access::atomic)
    return Race::Shape::against_atomic;
  if (first == Access::read || !witness.has_stored) return Race::Shape::read_and_write;
  return pair.first.is_update || witness.has_read_first ? Race::Shape::both_update
                                                        : Race::Shape::both_write;
}

}  // namespace

Verdict try_pair(Replay& replay, const Pair& pair) {
  // The second has needed no more than the steps that it took before, unless it now waits.
  const std::uint64_t most_steps = pair.second_steps + pair.second_steps / 4 + 16384;
  const unsigned held = pair.first.moment.thread;
  const unsigned other = pair.second.moment.thread;
  Witness witness(replay, pair);
  if (!run_up_to(replay, pair.first, witness)) return {};
  const Race::Party first = witness.party_at(held, pair.first.site.instruction);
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
  if (!is_plain_store(pair.first.site.access)) std::swap(race.writer, race.other);
  // Threads that test a flag and then set it are sound if they store the same value.
  const bool may_be_flag = pair.second.site.access == Access::read && witness.has_stored &&
                           !pair.first.is_update && !witness.has_updated;
  if (!may_be_flag) return {true, race};
  const std::uint64_t stored = value_at(pair);
  replay.take_turn(held, witness);
  return {value_at(pair) != stored, race};
}

std::uint64_t outcome_of_read(Replay& replay, const Pair& pair, const Pair::Half& read,
                              std::uint8_t flip) {
  const auto flip_bytes = [&] {
    for (unsigned at = 0; at < pair.bytes; ++at) pointer_to<std::uint8_t>(pair.address)[at] ^= flip;
  };
  OutcomeHash outcome(replay, read.moment.thread);
  if (!run_up_to(replay, read, outcome)) return 0;
  flip_bytes();
  replay.take_turn(read.moment.thread, outcome);
  flip_bytes();
  outcome.is_watching = true;
  while (!replay.has_ended(read.moment.thread)) replay.take_turn(replay.next_thread(), outcome);
  return outcome.hash;
}

}  // namespace kp::check
