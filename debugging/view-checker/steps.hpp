// Counts the program's launches, and says in words what ran between two looks at the Views.
#pragma once

#include <string>
#include <vector>

#include "formats/check/result.hpp"
#include "runtime/tool/tool.hpp"

namespace kp::check {

/// A kernel, copy or MPI call that has begun.
struct Step {
  const Thread* thread = nullptr;
  const Path* path = nullptr;  ///< Null for none. For a graph, that of the fence at its start.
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

/// When a check last read something.
struct Seen {
  std::uint64_t look = 0;      ///< Looks are numbered.
  std::uint64_t launches = 0;  ///< Those that had ended.
};

/// Whether it is one of the program's own kernels. Kokkos's differ from back end to back end.
bool is_numbered(const Path& path);

/// False for copies, and for the kernels that make and destroy one View.
bool is_looking_at_all(const Frame& frame);

/// The outermost kernel, copy or MPI call round a thread's `place`, without its launch; or none.
/// Async-signal-safe.
Step step_round(const Thread* thread, const Path* place);

class Steps {
 public:
  explicit Steps(const Run& run) : run_(run) {}

  /// Returns the kernel's number.
  std::uint64_t count_launches(std::uint64_t more) { return launches_ += more; }
  std::uint64_t launches() const { return launches_; }
  /// For one after which the Views that it may have written were not looked at.
  void note_unchecked_step() { has_unchecked_steps_ = true; }
  void begin_look(const Look& look);
  void note_look_at_all(const Look& look);
  Seen seen_now(const Look& look) const { return {looks_, launches_ended(look)}; }
  /// Kokkos announces only a graph's start, so it may run until the next event.
  void note_graph(const Step& start) { graph_ = start; }
  void end_graph() { graph_ = {}; }
  const Step& graph() const { return graph_; }

  /// A fault whose text names only what made a change that `look` has found. `between` is what may
  /// have run between two kernels.
  Fault blame(const Look& look, std::string_view between) const {
    return blame(look, between, latest_look_);
  }
  /// The same, for a change since `seen`, which may be longer ago than the look before.
  Fault blame(const Look& look, std::string_view between, Seen seen) const;
  /// The same, for a change that only the looks at launches can find.
  Fault blame_among_launches(const Look& look) const {
    return blame(look, "Host code, a copy or MPI", latest_launch_);
  }
  /// The same, where all that is known is that the change came after `launch`.
  Fault blame_since(std::uint64_t launch, const Look& look) const;
  /// A fault at this moment, with no text yet.
  Fault fault_in(const Frame& frame, std::uint64_t launch) const;

  /// A fault in a step, which may be over, or in host code if there is none. Its text names that.
  Fault fault_in(const Step& step) const;

  /// Such as `kernel "axpy"`.
  std::string title_of(const Path& path) const;
  std::string name_of(const Path& path) const;
  /// The title with the launch, the regions and the source line. The frame is the thread's own.
  std::string describe(const Frame& frame, std::uint64_t launch) const;
  std::string describe(const Step& step) const;
  /// Where in the source the calling thread is, as `, at file.cpp:12`; or nothing.
  std::string place_of_event(const Thread& thread, const Path& path) const;
  /// The innermost of the user's places among these addresses, such as `file.cpp:12`; or nothing.
  std::string place_of_calls(const std::vector<std::uintptr_t>& calls) const;

 private:
  Fault blame(const Look& look, std::string_view between, const Step& earlier) const;
  std::uint64_t launches_ended(const Look& look) const {
    return launches_ - (look.launch != 0 && !look.is_after ? 1 : 0);
  }

  const Run& run_;
  std::uint64_t launches_ = 0;
  std::uint64_t looks_ = 0;
  std::uint64_t look_before_frame_ = 0;
  std::uint64_t look_at_all_ = 0;
  Step graph_;
  Step latest_look_;
  Step latest_launch_;
  std::uint64_t launches_at_look_ = 0;
  bool has_unchecked_steps_ = false;
};

}  // namespace kp::check
