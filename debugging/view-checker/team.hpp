// The threads that share a pass over memory.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "runtime/base/openmp.hpp"

namespace kp::check {

class Team {
 public:
  using Work = std::function<void(unsigned member, unsigned size)>;

  /// `ranks` may share the cores that this process can use.
  explicit Team(int ranks = 1);

  /// From now on the work goes to the program's own OpenMP threads, if it has several. They spin on
  /// the cores that ours would need, and each has its part of a View in its own cache and memory.
  void use_openmp() {
    if (!openmp_) openmp_.emplace();
  }
  /// Runs `work`, which must not throw, on as many threads as `bytes` are worth.
  void share(std::uint64_t bytes, const Work& work) const;
  /// Whether the calling thread works in one of OpenMP's parallel regions.
  bool is_openmp_worker() const {
    return openmp_ && openmp_->in_parallel != nullptr && openmp_->in_parallel() != 0;
  }

 private:
  class Helpers;

  unsigned cores_ = 1;
  std::shared_ptr<Helpers> helpers_;
  std::optional<OpenMp> openmp_;
};

}  // namespace kp::check
