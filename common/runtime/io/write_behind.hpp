#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

#include "runtime/io/warnings.hpp"

namespace kp {

/// Writes blocks in order on a thread of its own, while the caller fills the next.
class WriteBehind {
 public:
  using Write = std::function<void(std::string_view)>;

  /// False where the thread would only take turns with the caller, as for a rank bound to a core.
  static bool has_another_core();

  WriteBehind(Warnings& warnings, std::size_t block_size, Write write);
  ~WriteBehind();

  /// Takes `block`, and leaves a spent one in its place. Waits if too many are in line.
  void add(std::string& block);
  /// Until all are written.
  void wait();
  /// Async-signal-safe, and gives up after a second.
  void wait_in_crash() const;

 private:
  void write_blocks(const Write& write);

  // Waking the thread can take as long as filling a block, so there must be several.
  std::array<std::string, 16> blocks_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<std::size_t> added_{0};
  std::atomic<std::size_t> written_{0};
  bool is_ending_ = false;
  std::thread thread_;
};

}  // namespace kp
