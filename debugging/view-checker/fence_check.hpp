// Buffers given to MPI while a kernel or copy that the program has not fenced may write them.
#pragma once

#include <deque>
#include <map>

#include "cuda_calls.hpp"
#include "views.hpp"

namespace kp::check {

class FenceCheck {
 public:
  FenceCheck(const Run& run, Views& views, const Steps& steps, FaultLog& log)
      : calls_(run), views_(views), steps_(steps), log_(log) {}

  bool is_on() const { return is_on_; }
  void start();
  /// `why` ends the sentence "Missing fences before MPI were not looked for, since".
  void give_up(std::string_view why);
  void stop() { calls_.stop(); }

  /// What it returns goes to `end_kernel`.
  Queued begin(const Frame& frame, std::uint64_t launch);
  /// `hashed` are the Views that were hashed just before the kernel and after it.
  void end_kernel(const Queued& kernel, const ViewList* hashed);
  void end_fence(const Frame& fence);
  void judge_buffer(const Frame& call, std::uintptr_t buffer);

 private:
  struct Copy {
    Queued queued;
    std::uintptr_t to;
    std::uint64_t bytes;
  };
  /// The latest kernels of a queue whose arguments are unknown.
  struct Blind {
    Queued hashed;  ///< What it wrote is known for the Views that we can read.
    Queued unhashed;
  };

  bool is_unfenced(const Queued& queued) const;
  void note_own_waits();
  void report(const Frame& call, const View* view, const Queued& writer, std::string_view verb,
              std::string_view doubt = {});

  CudaCalls calls_;
  Views& views_;
  const Steps& steps_;
  FaultLog& log_;
  bool is_on_ = false;
  std::string why_off_;
  bool has_seen_gpu_ = false;

  std::uint64_t serial_ = 0;
  std::uint64_t all_fenced_ = 0;                   // Up to this serial.
  std::map<std::uint32_t, std::uint64_t> fenced_;  // The same for each queue.
  std::map<std::uint32_t, Blind> blind_;
  std::deque<Copy> copies_;
};

}  // namespace kp::check
