// Takes all rights from a few guarded Views for a while, to learn who touches each of them first.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <optional>

#include "trapped.hpp"
#include "views.hpp"

namespace kp::check {

/// A system call on such a View would fail. So they are raised only in kernels, and over what the
/// program cannot point to.
class Shields {
 public:
  struct Touch {
    std::uintptr_t block;
    Trapped access;
  };

  /// For a time in which the tools read the Views.
  class Lowered {
   public:
    explicit Lowered(Shields& shields) : shields_(shields) { shields.change(raised, paused); }
    ~Lowered() { shields_.change(paused, raised); }
    Lowered(const Lowered&) = delete;
    Lowered& operator=(const Lowered&) = delete;

   private:
    Shields& shields_;
  };

  bool is_any_raised() const { return count_ != 0; }

  void raise(const View& view) {
    if (count_ == all_.size() || !view.is_guarded() || !view.is_readable()) return;
    Shield& shield = all_[count_++];
    shield.block = view.block;
    shield.data = view.header->data;
    shield.state = raised;
    shield.give(PROT_NONE);
  }

  /// Takes all of them away. Returns the first access to each View's data.
  std::vector<Touch> remove() {
    change(raised, unused);
    std::vector<Touch> touches;
    for (std::size_t at = 0; at < count_; ++at) {
      if (all_[at].state.exchange(unused) == touched)
        touches.push_back({all_[at].block, all_[at].access});
    }
    count_ = 0;
    return touches;
  }

  /// In the signal handler. False if the address is none of theirs.
  template <class Describe>
  bool meet(std::uintptr_t address, Describe describe) {
    for (Shield& shield : all_) {
      // Another thread may have lowered it since the fault.
      if (address < shield.first_page() || address >= shield.end_of_pages() ||
          (shield.state == unused && shield.late_faults++ > kMostLateFaults))
        continue;
      State expected = raised;
      const bool is_first = shield.state.compare_exchange_strong(expected, lowered);
      if (expected != unused) shield.give(PROT_READ | PROT_WRITE);
      if (!is_first || address < shield.data.start || address >= shield.data.end()) return true;
      shield.access = describe();
      shield.state = touched;
      return true;
    }
    return false;
  }

 private:
  enum State { unused, raised, paused, lowered, touched };
  static constexpr int kMostLateFaults = 64;

  struct Shield {
    std::uintptr_t first_page() const { return rounded_down(block, getpagesize()); }
    std::uintptr_t end_of_pages() const { return rounded_up(data.end(), getpagesize()); }
    /// The guards' library would take a call of `mprotect` for the program's.
    void give(int rights) {
      syscall(SYS_mprotect, first_page(), end_of_pages() - first_page(), rights);
      late_faults = 0;
    }

    std::uintptr_t block = 0;
    Span data;
    std::atomic<State> state{unused};
    std::atomic<int> late_faults{0};
    Trapped access;
  };

  void change(State from, State to) {
    for (std::size_t at = 0; at < count_; ++at) {
      if (State expected = from; all_[at].state.compare_exchange_strong(expected, to))
        all_[at].give(to == raised ? PROT_NONE : PROT_READ | PROT_WRITE);
    }
  }

  std::array<Shield, 32> all_;
  std::size_t count_ = 0;
};

}  // namespace kp::check
