#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <optional>

#include "runtime/state/threads.hpp"

namespace kp {

/// Which path a thread had open lately, and when. That thread writes it, and another reads it.
class PathLog {
 public:
  void add(Nanoseconds time, const Path* path) {
    const std::uint64_t count = count_.load(std::memory_order_relaxed);
    Entry& entry = (*entries_)[count % kSize];
    entry.time.store(time, std::memory_order_release);
    entry.path.store(path, std::memory_order_release);
    count_.store(count + 1, std::memory_order_release);
  }

  /// Null before the first entry; nothing if that moment has been written over.
  std::optional<const Path*> at(Nanoseconds time) const {
    const std::uint64_t count = count_;
    const std::uint64_t oldest = count > kRead ? count - kRead : 0;
    std::uint64_t later = oldest;
    for (std::uint64_t end = count; later < end;) {
      const std::uint64_t middle = later + (end - later) / 2;
      (*entries_)[middle % kSize].time <= time ? later = middle + 1 : end = middle;
    }
    const Path* path = later > oldest ? (*entries_)[(later - 1) % kSize].path.load() : nullptr;
    if ((path == nullptr && oldest > 0) || count_ - oldest >= kSize) return std::nullopt;
    return path;
  }

 private:
  static constexpr std::uint64_t kSize = 1U << 18U;
  static constexpr std::uint64_t kRead = kSize - 4096;  // The rest is the writer's, meanwhile.

  struct Entry {
    std::atomic<Nanoseconds> time;
    std::atomic<const Path*> path;
  };
  using Entries = std::array<Entry, kSize>;

  std::atomic<std::uint64_t> count_{0};
  std::unique_ptr<Entries> entries_{new Entries};  // Unfilled, so unused pages take no memory.
};

/// A thread that opens frames.
struct Launcher {
  explicit Launcher(const Thread& its_state) : state(its_state) {}

  const Thread& state;
  /// The system's; 0 once the thread has ended, until a later one that got its state says its own.
  std::atomic<pid_t> id{0};
  PathLog log;
};

}  // namespace kp
