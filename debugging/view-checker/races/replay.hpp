// Runs the threads of a parallel region by turns, in a copy of the process. The turns depend on
// nothing but the code, so each replay of a launch is the same.
#pragma once

#include "regions.hpp"
#include "translator.hpp"

namespace kp::check {

/// One execution of a site, which each replay finds again.
struct Moment {
  const Site* site = nullptr;
  unsigned thread = 0;
  std::uint64_t turn = 0;
  std::uint64_t block = 0;    ///< Tells the executions of a thread's blocks apart.
  std::uint64_t ordinal = 0;  ///< Among the thread's accesses.
};

class Replay {
 public:
  static constexpr std::uint64_t kStackBytes = 256U << 20U;

  /// The copy ends as `too_long` once `steps` reaches `most_steps`. A step is a word of the trace.
  Replay(const Zydis& zydis, const std::vector<Share>& shares, std::uint64_t& steps,
         std::uint64_t most_steps);

  unsigned thread_count() const { return static_cast<unsigned>(threads_.size()); }
  bool has_ended() const { return running_ == 0; }
  bool has_ended(unsigned thread) const { return threads_[thread].has_ended; }
  bool waits(unsigned thread) const { return threads_[thread].waits; }
  std::uint64_t steps_of(unsigned thread) const { return threads_[thread].steps; }
  std::uint64_t accesses_of(unsigned thread) const { return threads_[thread].accesses; }
  bool is_on_stack(unsigned thread, std::uintptr_t address) const {
    return threads_[thread].stack_end - address < kStackBytes;
  }
  /// For an observer whose own work takes as long.
  void charge(std::uint64_t steps) { steps_ += steps; }
  std::uint64_t turns() const { return turns_; }
  /// The next in the round that has not ended.
  unsigned next_thread();
  void probe(std::uintptr_t instruction) { translator_.probe(instruction); }

  /// Runs a thread for a while. Then it calls `observer.access(moment, address, bytes)`,
  /// `observer.fence(moment)` and `observer.end_block(thread, block)` for what that has done.
  template <class Observer>
  Stop take_turn(unsigned thread, Observer& observer) {
    const Stop stop = run(thread);
    Member& own = threads_[thread];
    Moment now{nullptr, thread, turns_++, own.blocks, own.accesses};
    const std::uint64_t* const end = translator_.trace_end();
    for (const std::uint64_t* word = translator_.trace_start(); word != end; ++now.block) {
      const Block& block = translator_.block(*word++);
      for (const Site& site : block.sites) {
        now.site = &site;
        ++now.ordinal;
        if (site.access == Access::fence) {
          observer.fence(now);
          continue;
        }
        site.for_each_part(word, [&](std::uintptr_t address, std::uint64_t bytes) {
          observer.access(now, address, bytes);
        });
        word += site.words;
      }
      observer.end_block(thread, block);
    }
    own.blocks = now.block;
    own.accesses = now.ordinal;
    return stop;
  }

  template <class Observer>
  void run_to_end(Observer& observer) {
    while (!has_ended()) take_turn(next_thread(), observer);
  }

 private:
  struct Member {
    Processor processor;
    std::uintptr_t thread_pointer = 0;
    std::uintptr_t stack_end = 0;
    std::uint64_t steps = 0;
    std::uint64_t blocks = 0;
    std::uint64_t accesses = 0;
    bool has_ended = false;
    bool waits = false;
  };

  Stop run(unsigned thread);

  Translator translator_;
  CopyVector<Member> threads_;
  std::uint64_t& steps_;
  const std::uint64_t most_steps_;
  std::size_t running_;
  unsigned next_ = 0;
  std::uint64_t turns_ = 0;
  std::uintptr_t thread_pointer_ = 0;
};

/// What an observer need not define.
struct Observer {
  void access(const Moment& /*now*/, std::uintptr_t /*address*/, std::uint64_t /*bytes*/) {}
  void fence(const Moment& /*now*/) {}
  void end_block(unsigned /*thread*/, const Block& /*block*/) {}
};

}  // namespace kp::check
