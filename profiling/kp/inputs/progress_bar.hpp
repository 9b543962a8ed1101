#pragma once

#include <unistd.h>

#include "runtime/base/file.hpp"
#include "runtime/base/text.hpp"

namespace kp {

/// Shown for many files, and only if stderr is a terminal.
class ProgressBar : NotCopyable {
 public:
  explicit ProgressBar(std::size_t total)
      : total_(total), is_shown_(total >= 32 && isatty(STDERR_FILENO) != 0) {}
  ~ProgressBar() {
    if (is_shown_) write_to(stderr, '\r' + std::string(60, ' ') + '\r');
  }

  void step() {
    constexpr std::size_t kWidth = 30;
    if (!is_shown_ || done_++ % (total_ / 100 + 1) != 0) return;
    write_to(stderr, formatted("\rreading [{:<30}] {}/{}",
                               std::string(done_ * kWidth / total_, '#'), done_, total_));
  }

 private:
  std::size_t total_;
  std::size_t done_ = 0;
  bool is_shown_;
};

}  // namespace kp
