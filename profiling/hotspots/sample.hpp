// What a thread was doing at one moment, and the ways to learn it.
#pragma once

#include <sys/types.h>

#include <array>
#include <ctime>
#include <functional>
#include <memory>
#include <string_view>

#include "formats/profile/code_profile.hpp"
#include "runtime/base/clock.hpp"

namespace kp {

/// Enough of a stack for a dozen callers, and for leaving a library.
inline constexpr std::size_t kDeepStackBytes = 8192;
inline constexpr std::size_t kShallowStackBytes = 1024;

/// 0 where one is unknown.
struct Registers {
#if defined(__aarch64__)
  static constexpr std::size_t kCount = 32;
  static constexpr std::size_t kStackPointer = 31;
#else
  static constexpr std::size_t kCount = 16;
  static constexpr std::size_t kStackPointer = 7;
#endif

  std::uint64_t program_counter = 0;
  std::array<std::uint64_t, kCount> integers{};  ///< By their numbers in DWARF.

  std::uint64_t stack_pointer() const { return integers[kStackPointer]; }
};

struct Sample {
  Nanoseconds time;
  Nanoseconds weight;  ///< The time that it stands for.
  Activity activity;
  Registers registers = {};
  std::string_view stack = {};  ///< A copy, from the stack pointer upwards.
};

/// Samples one thread.
class ThreadSampler {
 public:
  using Take = std::function<void(const Sample&)>;

  virtual ~ThreadSampler() = default;
  /// Hands over the samples since the last call. Returns the time of those that found no room.
  virtual Nanoseconds drain(const Take& take) = 0;
};

struct SamplingRequest {
  pid_t thread;
  Nanoseconds period;
  std::size_t stack_bytes;
};

/// If the thread is blocked when it is drained, it gives a sample for the time since the last.
std::unique_ptr<ThreadSampler> sample_while_blocked(pid_t thread);

// These two give a sample for each period on the CPU, or throw std::runtime_error with the cause.
/// The operating system takes the samples, and the thread notices nothing.
std::unique_ptr<ThreadSampler> sample_with_perf(const SamplingRequest& request);
/// A signal's handler takes them. Null for a thread that blocks the signal.
std::unique_ptr<ThreadSampler> sample_with_timer(const SamplingRequest& request);
/// Whether the program has taken that signal for itself since.
bool has_lost_timer_signal();

/// What `pthread_getcpuclockid` gives, for a thread known only by its id.
inline clockid_t cpu_clock_of(pid_t thread) {
  constexpr unsigned kPerThreadSchedulerClock = 6;
  return static_cast<clockid_t>(~static_cast<unsigned>(thread) << 3U | kPerThreadSchedulerClock);
}

}  // namespace kp
