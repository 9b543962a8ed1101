#include "team.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <system_error>
#include <thread>

#include "runtime/base/system.hpp"
#include "runtime/io/background_thread.hpp"

namespace kp::check {

/// Threads of our own, for a program that leaves cores idle. A pass over the Views may take less
/// time than waking a thread, so a helper spins until the next one. If that does not come soon, it
/// ends.
class Team::Helpers : public std::enable_shared_from_this<Helpers> {
 public:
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

Team::Team(int ranks) : helpers_(std::make_shared<Helpers>()) {
  const cpu_set_t allowed = allowed_cpus();
  const int cores = CPU_COUNT(&allowed);
  const bool is_bound = cores < sysconf(_SC_NPROCESSORS_ONLN);
  cores_ =
      std::clamp<unsigned>(is_bound ? cores : cores / std::max(ranks, 1), 1, Helpers::kMostMembers);
}

void Team::share(std::uint64_t bytes, const Work& work) const {
  // Handing a part to a thread costs about a tenth of reading this.
  constexpr std::uint64_t kSmallestShare = 256U << 10U;
  if (bytes < 2 * kSmallestShare) return work(0, 1);
  if (openmp_ && openmp_->has_teams() && openmp_->max_threads() > 1)
    return openmp_->run_on_team([&] { work(openmp_->thread_num(), openmp_->num_threads()); });
  helpers_->share(static_cast<unsigned>(std::min<std::uint64_t>(bytes / kSmallestShare, cores_)),
                  work);
}

}  // namespace kp::check
