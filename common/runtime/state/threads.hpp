// Per-thread state, and the pause that lets one thread read all of it.
#pragma once

#include <pthread.h>

#include <array>
#include <atomic>
#include <functional>
#include <mutex>
#include <random>

#include "runtime/base/growing_list.hpp"
#include "runtime/base/scope.hpp"
#include "runtime/base/thread_clock.hpp"
#include "runtime/state/cost_meter.hpp"
#include "runtime/state/frame_stack.hpp"
#include "runtime/state/unfenced_kernels.hpp"

namespace kp {

/// What a gate has decided ahead: the next `launches` that come to it get `reach`.
struct HeldBack {
  std::uint32_t launches = 0;
  Reach reach = 0;
};

/// The names of a frame whose path is folded.
struct OwnNames {
  Path path{};
  std::string label;
  CopyRoute route;
};

inline std::uintptr_t thread_identity() {
#ifdef __x86_64__
  std::uintptr_t thread_pointer = 0;
  asm("mov %%fs:0, %0" : "=r"(thread_pointer));
  return thread_pointer;
#else
  return pthread_self();
#endif
}

/// A thread's state. It outlives the thread, and passes to a later one so that programs that keep
/// starting threads stay in bounded memory.
class alignas(128) Thread : public Sheltered {
 public:
  Thread() { move_to(&paths.root()); }

  /// Enters the tools' code with plain loads and stores; Threads::Pause pays for the ordering.
  bool try_enter() {
    if (KP_RARELY(inside_.load(std::memory_order_relaxed))) return false;
    inside_.store(true, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (!KP_RARELY(halted_.load(std::memory_order_acquire))) return true;
    leave();
    return false;
  }
  void leave() { inside_.store(false, std::memory_order_release); }
  bool is_inside() const { return inside_.load(std::memory_order_relaxed); }

  /// The innermost open frame's path, or the root. Safe from any thread and in signal handlers.
  Path* position() const { return position_.load(std::memory_order_acquire); }
  void move_to(Path* path) { position_.store(path, std::memory_order_release); }

  /// Whether the calling thread has this state.
  bool is_own() const { return identity_.load(std::memory_order_relaxed) == thread_identity(); }
  /// False while the runtime ends this thread's frames from another thread.
  bool is_caller() const { return pthread_equal(handle_, pthread_self()) != 0; }

  /// The tools have just held the thread up, beyond what every event costs, in `place`'s self time.
  void stall(const Path& place, CostMeter::Charges time);

  /// Whether the next frame is timed even if its path's sample does not pick it.
  bool must_time() const { return timing_holds_ != 0 || times_next_frame_; }
  void time_next_frame(bool does = true) { times_next_frame_ = does; }
  bool is_in_unstamped_frame() const {
    return !stack.empty() && stack.back().pick == Pick::untimed && stack.back().start == 0;
  }
  /// If a tick shows that there has long been no event, the latest reading of the clock; else 0.
  Nanoseconds long_stay_before(Nanoseconds time) const;
  /// That of an open frame at `time`; 0 if it is not known. Async-signal-safe.
  Nanoseconds start_of(const Frame& open, Nanoseconds time) const {
    return open.start != 0 ? open.start : long_stay_before(time);
  }

  // What an untimed event touches comes first, to share cache lines.
 private:
  friend class Threads;
  friend class TimingHold;

  std::atomic<std::uintptr_t> identity_{0};
  std::atomic<Path*> position_{nullptr};
  std::atomic<bool> inside_{false};
  std::atomic<bool> halted_{false};
  std::uint8_t timing_holds_ = 0;
  bool times_next_frame_ = false;

 public:
  bool fencing = false;    ///< Inside a fence of ours, whose events reach no tool.
  bool reporting = false;  ///< Making a report, whose reads and writes are not the program's.
  HeldBack held_back;
  /// When the thread was first nudged since its latest event; 0 if it was not.
  std::atomic<Nanoseconds> tick{0};
  const void* event_base = nullptr;  ///< In a callback: the frame that stack marks count from.
  std::uint64_t latest_id = 0;
  /// A bit for each path that has begun, by its index modulo 64. One tool may clear it.
  std::uint64_t recent_paths = 0;
  const Path* latest_region = nullptr;
  FrameStack stack;
  ThreadClock clock;
  CostMeter cost;
  PathTable paths;

  int* error_number = nullptr;       ///< The thread's `errno`.
  ShelteredVector<void*> tool_data;  ///< See PerThread.
  std::string scratch;
  std::deque<OwnNames> own_names;  ///< By depth in the stack.
  OwnNames* latest_names = nullptr;
  std::uint32_t index = 0;
  std::deque<CallSample, ShelterAllocator<CallSample>> samples;
  std::uint64_t first_calls = 0;  ///< That those have studied before they picked any.
  /// For picking samples. It differs between runs and ranks, and so do their errors.
  std::minstd_rand random{static_cast<std::minstd_rand::result_type>(now())};
  UnfencedKernels unfenced;
  void* signal_stack = nullptr;

 private:
  pthread_t handle_{};
  bool retired_ = false;
  class Threads* owner_ = nullptr;
};

/// While a tool has it set, all of one thread's frames are timed.
class TimingHold {
 public:
  void set(Thread& thread, bool is_set) {
    if (std::exchange(is_set_, is_set) == is_set) return;
    is_set ? ++thread.timing_holds_ : --thread.timing_holds_;
  }
  bool is_set() const { return is_set_; }

 private:
  bool is_set_ = false;
};

/// Every thread that has sent an event.
class Threads {
 public:
  using Hook = std::function<void(Thread&)>;

  /// `on_exit` runs on a thread as it ends, before its state passes on.
  explicit Threads(Hook on_exit);

  // Set these before any thread enters.
  bool use_cycle_counter = false;
  Hook on_attach;  ///< Runs on a thread as it gets its state.

  /// The caller's state, or null if it has none. A `thread_local` would be slower, or with TLS
  /// descriptors let some glibc releases clobber vector registers, or make `dlopen` fail.
  Thread* caller() const {
    const std::uintptr_t identity = thread_identity();
    Thread* known = by_identity_[slot_of(identity)].load(std::memory_order_acquire);
    if (KP_RARELY(known == nullptr ||
                  known->identity_.load(std::memory_order_relaxed) != identity)) {
      return static_cast<Thread*>(pthread_getspecific(key_));
    }
    return known;
  }

  /// Enters as the calling thread, waiting out a pause. Null if the run is over or the thread is
  /// inside already.
  Thread* enter() {
    Thread* thread = caller();
    return KP_RARELY(thread == nullptr || !thread->try_enter()) ? wait_to_enter(thread) : thread;
  }

  bool is_closed() const { return closed_; }

  /// Safe in signal handlers.
  template <class Visit>
  void for_each(Visit visit) const {
    all_.for_each(visit);
  }

  /// While it lives no other thread is inside the tools, so all their state may be read.
  class Pause {
   public:
    explicit Pause(Threads& threads);
    ~Pause();

    /// False if a thread is stuck inside a tool, such as on a blocked pipe.
    explicit operator bool() const { return complete_; }
    /// Ends the run: threads stay out for good, and wait no longer. A tool may be about to join
    /// one.
    void close();

   private:
    Threads& threads_;
    std::unique_lock<std::mutex> lock_;
    bool complete_ = true;
  };

 private:
  static constexpr unsigned kSlotBits = 10;

  static std::size_t slot_of(std::uint64_t identity) {
    return identity * kGoldenRatio >> (64 - kSlotBits);
  }

  Thread* wait_to_enter(Thread* thread);
  Thread& attach();
  void retire(Thread& thread);

  Hook on_exit_;
  pthread_key_t key_{};
  // Spares most threads the call to pthread_getspecific. The first to come keeps a slot.
  std::array<std::atomic<Thread*>, 1U << kSlotBits> by_identity_{};
  std::mutex mutex_;  // Held throughout a pause.
  std::atomic<pthread_t> pauser_{};
  std::atomic<int> waiting_{0};
  GrowingList<Thread> all_;
  std::uint32_t count_ = 0;
  std::atomic<bool> closed_{false};
};

/// Enters the tools' code for a scope, from a thread that is not in a Kokkos callback.
class Visit : NotCopyable {
 public:
  explicit Visit(Threads& threads) : thread_(threads.enter()) {}
  ~Visit() {
    if (thread_ != nullptr) thread_->leave();
  }

  /// Null if the run is over.
  Thread* thread() const { return thread_; }

 private:
  Thread* thread_;
};

}  // namespace kp
