// Counts the program's launches, and says in words what ran between two looks at the Views.
#pragma once

#include <string>

#include "formats/check/result.hpp"
#include "runtime/tool/tool.hpp"

namespace kp::check {

/// A kernel, copy or MPI call that has begun.
struct Step {
  const Thread* thread = nullptr;
  const Path* path = nullptr;  ///< Null for none.
  std::uint64_t launch = 0;    ///< 0 unless it is one of the program's own kernels.
};

/// When the Views are looked at.
struct Look {
  const Frame* frame = nullptr;  ///< Null as a View is freed, and at the end.
  std::uint64_t launch = 0;      ///< As a Step's.
  bool is_after = false;
  /// They were looked at just before the frame too, and nothing else has run since.
  bool is_exact = false;
};

/// Whether it is one of the program's own kernels. Kokkos's differ from back end to back end.
bool is_numbered(const Path& path);

class Steps {
 public:
  explicit Steps(const Run& run) : run_(run) {}

  /// Returns the kernel's number.
  std::uint64_t count_launches(std::uint64_t more) { return launches_ += more; }
  std::uint64_t launches() const { return launches_; }
  /// For one after which the Views that it may have written were not looked at.
  void note_unchecked_step() { has_unchecked_steps_ = true; }
  void note_look_at_all(const Look& look);

  /// A fault whose text names only what made a change that `look` has found. `between` is what may
  /// have run between two kernels.
  Fault blame(const Look& look, std::string_view between) const {
    return blame(look, between, latest_look_);
  }
  /// The same, for a change that only the looks at launches can find.
  Fault blame_among_launches(const Look& look) const {
    return blame(look, "Host code, a copy or MPI", latest_launch_);
  }
  /// The same, where all that is known is that the change came after `launch`.
  Fault blame_since(std::uint64_t launch, const Look& look) const;
  /// A fault at this moment, with no text yet.
  Fault fault_in(const Frame& frame, std::uint64_t launch) const;

  /// Such as `kernel "axpy"`.
  std::string title_of(const Path& path) const;
  std::string name_of(const Path& path) const;
  /// The title with the launch, the regions and the source line. The frame is the thread's own.
  std::string describe(const Frame& frame, std::uint64_t launch) const;
  std::string describe(const Step& step) const;
  /// Where in the source the calling thread is, as `, at file.cpp:12`; or nothing.
  std::string place_of_event(const Thread& thread, const Path& path) const;

 private:
  Fault blame(const Look& look, std::string_view between, const Step& earlier) const;

  const Run& run_;
  std::uint64_t launches_ = 0;
  Step latest_look_;
  Step latest_launch_;
  std::uint64_t launches_at_look_ = 0;
  bool has_unchecked_steps_ = false;
};

}  // namespace kp::check
