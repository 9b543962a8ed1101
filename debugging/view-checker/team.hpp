// The threads that share a pass over memory.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <system_error>
#include <thread>

#include "runtime/base/openmp.hpp"
#include "runtime/io/background_thread.hpp"

namespace kp::check {

/// Threads of our own, for a program that leaves cores idle. A pass over the Views may take less
/// time than waking a thread, so a helper spins until the next one. If that does not come soon, it
/// ends. Each holds a share of this object, which a std::shared_ptr must therefore own.
class Helpers : public std::enable_shared_from_this<Helpers> {
 public:
  using Work = std::function<void(unsigned member, unsigned size)>;
  static constexpr unsigned kMostMembers = 16;

  /// Runs `work` once for each of `size` members. The caller is the first, and also stands in for
  /// any helper that has not got a core by the time its own part is done.
  void share(unsigned size, const Work& work) {
    work_ = &work;
    size_ = size;
    for (unsigned member = 1; member < size; ++member) {
      if (seats_[member].state.exchange(offered) != empty) continue;
      try {
        const SignalsBlocked blocked;
        std::thread([self = shared_from_this(), member] { self->serve(member); }).detach();
      } catch (const std::system_error&) {
        seats_[member].state = empty;
        work(member, size);
      }
    }
    work(0, size);
    for (unsigned member = 1; member < size; ++member) {
      if (seats_[member].change(offered, idle)) work(member, size);
    }
    for (unsigned member = 1; member < size; ++member) {
      while (seats_[member].state == working) std::this_thread::yield();
    }
  }

 private:
  enum State { empty, idle, offered, working };
  struct alignas(128) Seat {
    bool change(State from, State to) {
      return state.load(std::memory_order_relaxed) == from &&
             state.compare_exchange_strong(from, to);
    }
    std::atomic<State> state{empty};
  };

  void serve(unsigned member) {
    using Clock = std::chrono::steady_clock;
    constexpr std::chrono::milliseconds kPatience(2);
    Seat& seat = seats_[member];
    for (auto until = Clock::now() + kPatience;; std::this_thread::yield()) {
      if (seat.change(offered, working)) {
        (*work_)(member, size_);
        seat.state = idle;
        until = Clock::now() + kPatience;
      } else if (Clock::now() > until && seat.change(idle, empty)) {
        return;
      }
    }
  }

  const Work* work_ = nullptr;
  unsigned size_ = 0;
  std::array<Seat, kMostMembers> seats_;
};

class Team {
 public:
  using Work = Helpers::Work;

  /// `ranks` may share the cores that this process can use.
  explicit Team(int ranks = 1);

  /// From now on the work goes to the program's own OpenMP threads, if it has several. They spin on
  /// the cores that ours would need, and each has its part of a View in its own cache and memory.
  void use_openmp() {
    if (!openmp_) openmp_.emplace();
  }
  /// Runs `work`, which must not throw, on as many threads as `bytes` are worth.
  void share(std::uint64_t bytes, const Work& work) const;
  /// Runs `work` on the caller and, `with_openmp`, on each other thread that works in its kernels.
  template <class Task>
  void on_each_thread(bool with_openmp, Task work) const {
    if (with_openmp && reaches_openmp() && openmp_->max_threads() > 1 && !is_openmp_worker())
      return openmp_->run_on_team(work);
    work();
  }
  bool reaches_openmp() const { return openmp_ && openmp_->has_teams(); }
  bool has_one_openmp_thread() const { return reaches_openmp() && openmp_->max_threads() == 1; }
  /// Whether the calling thread works in one of OpenMP's parallel regions.
  bool is_openmp_worker() const {
    return openmp_ && openmp_->in_parallel != nullptr && openmp_->in_parallel() != 0;
  }
  /// The same, also if that region has only one thread.
  bool is_in_openmp_region() const {
    return openmp_ && openmp_->level != nullptr && openmp_->level() > 0;
  }

 private:
  unsigned cores_ = 1;
  std::shared_ptr<Helpers> helpers_ = std::make_shared<Helpers>();
  std::optional<OpenMp> openmp_;
};

}  // namespace kp::check
