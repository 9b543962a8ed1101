// The threads that share a pass over memory.
#pragma once

#include <cstdint>

#include "helpers.hpp"

namespace kp::check {

class Team {
 public:
  using Work = Helpers::Work;

  /// `ranks` may share the cores that this process can use.
  explicit Team(int ranks = 1);

  /// From now on the work goes to the program's own OpenMP threads, if it has several. They spin on
  /// the cores that ours would need, and each has its part of a View in its own cache and memory.
  void use_openmp();
  /// Runs `work`, which must not throw, on as many threads as `bytes` are worth.
  void share(std::uint64_t bytes, const Work& work) const;
  /// Whether the calling thread works in one of OpenMP's parallel regions.
  bool is_openmp_worker() const { return in_parallel_ != nullptr && in_parallel_() != 0; }

 private:
  unsigned cores_ = 1;
  Helpers helpers_;
  bool has_looked_for_openmp_ = false;
  void (*parallel_)(void (*)(void*), void*, unsigned, unsigned) = nullptr;
  int (*member_)() = nullptr;
  int (*size_)() = nullptr;
  int (*most_threads_)() = nullptr;
  int (*in_parallel_)() = nullptr;
};

}  // namespace kp::check
