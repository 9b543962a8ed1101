#include "runtime/state/threads.hpp"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <thread>

namespace kp {
namespace {

constexpr auto kLongestWait = std::chrono::seconds(10);

// Makes every other thread act as if it had run a full memory fence, which lets Thread::try_enter
// do without one. Where the kernel refuses, a sleep outlasts any processor's store buffer.
void fence_other_threads() {
  if (syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) != 0) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace

void Thread::stall(const Path& place, CostMeter::Charges time) {
  cost.charge(place, time);
  for (auto frame = stack.rbegin(); frame != stack.rend(); ++frame) {
    if (frame->pick == Pick::untimed && frame->start == 0)
      frame->path->sample->add_stall(time.cost + time.device_wait);
  }
  if (tick.load(std::memory_order_relaxed) != 0) clock.read();  // The stall was no long stay.
}

Nanoseconds Thread::long_stay_before(Nanoseconds time) const {
  constexpr Nanoseconds kLongStay = 100'000;
  const Nanoseconds nudged = tick.load(std::memory_order_relaxed);
  const Nanoseconds since = std::max(nudged, clock.latest());
  return nudged != 0 && time - since >= kLongStay ? clock.latest() : 0;
}

Threads::Threads(Hook on_exit) : on_exit_(std::move(on_exit)) {
  pthread_key_create(&key_, [](void* state) {
    auto* thread = static_cast<Thread*>(state);
    thread->owner_->retire(*thread);
  });
}

Thread* Threads::wait_to_enter(Thread* thread) {
  if (thread != nullptr && thread->is_inside()) return nullptr;
  if (pthread_equal(pauser_, pthread_self()) != 0) return nullptr;

  const Nanoseconds halted = now();
  ++waiting_;
  const std::lock_guard lock(mutex_);
  --waiting_;
  if (closed_) return nullptr;
  if (thread == nullptr) {
    thread = &attach();
  } else {
    thread->stall(*thread->position(), {now() - halted});
  }
  thread->inside_ = true;
  return thread;
}

Thread& Threads::attach() {
  Thread* unused = all_.find([](const Thread& old) { return old.retired_; });
  if (unused == nullptr) {
    auto added = std::make_unique<Thread>();
    added->owner_ = this;
    added->clock.use_cycle_counter(use_cycle_counter);
    added->index = count_++;
    added->latest_id = std::uint64_t{added->index} << 44U;  // Ids differ between threads.
    unused = &all_.add(std::move(added));
  }
  Thread& thread = *unused;
  thread.retired_ = false;
  thread.handle_ = pthread_self();
  thread.error_number = &errno;
  pthread_setspecific(key_, &thread);
  thread.identity_ = thread_identity();
  std::atomic<Thread*>& slot = by_identity_[slot_of(thread.identity_)];
  if (slot == nullptr) slot = &thread;
  if (on_attach) on_attach(thread);
  return thread;
}

void Threads::retire(Thread& thread) {
  pthread_setspecific(key_, &thread);  // Cleared before this destructor was called.
  thread.leave();                      // It may have been cancelled inside a tool.
  on_exit_(thread);
  pthread_setspecific(key_, nullptr);
  const std::lock_guard lock(mutex_);
  std::atomic<Thread*>& slot = by_identity_[slot_of(thread.identity_.exchange(0))];
  if (slot == &thread) slot = nullptr;
  thread.retired_ = true;
}

Threads::Pause::Pause(Threads& threads) : threads_(threads) {
  // The mutex is unfair: without this, snapshots in a loop would starve the threads they halt.
  // One that a signal has stopped there never takes its turn.
  for (int tries = 0; threads.waiting_ > 0 && tries < 1000; ++tries)
    std::this_thread::sleep_for(std::chrono::microseconds(20));
  lock_ = std::unique_lock(threads.mutex_);
  threads.pauser_ = pthread_self();

  const Thread* caller = threads.caller();
  bool others = false;
  threads.for_each(
      [&](const Thread& thread) { others = others || (&thread != caller && !thread.retired_); });
  // The first time this takes milliseconds, in which the others can still work.
  if (others) syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0);
  threads.for_each([](Thread& thread) { thread.halted_ = true; });
  if (!others) return;

  fence_other_threads();
  const auto deadline = std::chrono::steady_clock::now() + kLongestWait;
  threads.for_each([&](const Thread& thread) {
    while (&thread != caller && thread.inside_.load(std::memory_order_acquire) && complete_) {
      std::this_thread::sleep_for(std::chrono::microseconds(20));
      complete_ = std::chrono::steady_clock::now() < deadline;
    }
  });
}

void Threads::Pause::close() {
  threads_.closed_ = true;
  threads_.pauser_ = pthread_t{};
  lock_.unlock();
}

Threads::Pause::~Pause() {
  if (!lock_.owns_lock()) return;
  if (!threads_.closed_) threads_.for_each([](Thread& thread) { thread.halted_ = false; });
  threads_.pauser_ = pthread_t{};
}

}  // namespace kp
