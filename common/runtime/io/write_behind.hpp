#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

#include "runtime/io/warnings.hpp"

namespace kp {

/// Writes one block at a time on a thread of its own, while the caller fills the next.
class WriteBehind {
 public:
  using Write = std::function<void(std::string_view)>;

  /// False where the thread would only take turns with the caller, as for a rank bound to a core.
  static bool has_another_core();

  WriteBehind(Warnings& warnings, Write write);
  ~WriteBehind();
  WriteBehind(const WriteBehind&) = delete;
  WriteBehind& operator=(const WriteBehind&) = delete;

  /// Takes `block`, and leaves the previous one in its place. Needs a `wait` first.
  void start(std::string& block);
  void wait();
  /// Async-signal-safe, and gives up after a second.
  void wait_in_crash() const;

 private:
  void write_blocks(const Write& write);

  std::string block_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<bool> is_writing_{false};
  bool is_ending_ = false;
  std::thread thread_;
};

}  // namespace kp
