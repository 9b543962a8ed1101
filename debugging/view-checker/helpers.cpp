#include "helpers.hpp"

#include <array>
#include <atomic>
#include <chrono>
#include <system_error>
#include <thread>

#include "runtime/io/background_thread.hpp"

namespace kp::check {

struct Helpers::Table {
  enum State { empty, idle, offered, working };
  struct alignas(128) Seat {
    bool change(State from, State to) {
      return state.load(std::memory_order_relaxed) == from &&
             state.compare_exchange_strong(from, to);
    }
    std::atomic<State> state{empty};
  };

  const Work* work = nullptr;
  unsigned size = 0;
  std::array<Seat, kMostMembers> seats;
};

Helpers::Helpers() : table_(std::make_shared<Table>()) {}

void Helpers::serve(Table& table, unsigned member) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kPatience(2);
  Table::Seat& seat = table.seats[member];
  for (auto until = Clock::now() + kPatience;; std::this_thread::yield()) {
    if (seat.change(Table::offered, Table::working)) {
      (*table.work)(member, table.size);
      seat.state = Table::idle;
      until = Clock::now() + kPatience;
    } else if (Clock::now() > until && seat.change(Table::idle, Table::empty)) {
      return;
    }
  }
}

void Helpers::share(unsigned size, const Work& work) const {
  table_->work = &work;
  table_->size = size;
  for (unsigned member = 1; member < size; ++member) {
    Table::Seat& seat = table_->seats[member];
    if (seat.state.exchange(Table::offered) != Table::empty) continue;
    try {
      const SignalsBlocked blocked;
      std::thread([table = table_, member] { serve(*table, member); }).detach();
    } catch (const std::system_error&) {
      seat.state = Table::empty;
      work(member, size);
    }
  }
  work(0, size);
  for (unsigned member = 1; member < size; ++member) {
    if (table_->seats[member].change(Table::offered, Table::idle)) work(member, size);
  }
  for (unsigned member = 1; member < size; ++member) {
    while (table_->seats[member].state == Table::working) std::this_thread::yield();
  }
}

}  // namespace kp::check
