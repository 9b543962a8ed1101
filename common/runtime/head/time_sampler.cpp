#include "runtime/head/time_sampler.hpp"

#include "runtime/io/background_thread.hpp"

namespace kp {
namespace {

void stamp(Thread& thread, Nanoseconds start) {
  for (Frame* frame = thread.stack.end(); frame != thread.stack.begin() && (--frame)->start == 0;) {
    frame->start = start;
    frame->stall = thread.cost.stalled();
  }
}

}  // namespace

void TimeSampler::answer_tick(Thread& thread) {
  const Nanoseconds time = now();
  const Nanoseconds long_since = thread.long_stay_before(time);
  thread.tick.store(0, std::memory_order_relaxed);
  const Nanoseconds reading = thread.clock.read();
  stamp(thread, long_since != 0 ? long_since : reading);
  // The frame that follows a long gap is the one that a report names with it.
  if (long_since != 0) thread.time_next_frame();
}

void TimeSampler::stamp_open_frames(Thread& thread) { stamp(thread, thread.clock.read()); }

bool TimeSampler::has_turned_out_long(Thread& thread, const Frame& frame) {
  const Nanoseconds stall = thread.cost.stalled() - frame.stall;
  CallSample& sample = *frame.path->sample;
  if (frame.unfinished || sample.is_outlier(thread.clock.read() - frame.start - stall)) return true;
  sample.add_stall(stall);
  return false;
}

void TimeSampler::settle(Thread& thread, Frame& frame, bool is_unwitnessed) {
  Path& path = *frame.path;
  const CallSample::Call call{path.calls, frame.own_duration(), frame.pick == Pick::timed,
                              is_unwitnessed};
  if (path.sample == nullptr) path.sample = &thread.samples.emplace_back(call);
  CallSample& sample = *path.sample;
  frame.stands_for = sample.add(call);
  // A program with hundreds of hot paths cannot afford thousands of timed calls for each.
  constexpr std::uint64_t kManyFirstCalls = 64'000;
  const std::uint64_t sampled_from = thread.first_calls < kManyFirstCalls ? 2000 : 256;
  if (sample.next_pick() == 0) ++thread.first_calls;
  if (call.number >= (sample.next_pick() != 0 ? sample.next_pick() : sampled_from) && has_ticks()) {
    constexpr double kShareOfBudget = 0.1;
    sample.pick_after(call.number,
                      thread.cost.of_timing_a_frame() / (kShareOfBudget * run_.facts.budget),
                      frame.stop - run_.start, thread.random());
  }
  path.next_timed = sample.next_pick();
}

// Reading even the cycle counter at each event would cost more than all the rest of it.
bool TimeSampler::has_ticks() {
  std::call_once(first_use_, [&] {
    try {
      background_thread(run_.warnings, [&threads = run_.threads] {
        while (!threads.is_closed()) {
          std::this_thread::sleep_for(std::chrono::nanoseconds(kTickPeriod));
          threads.for_each([time = now()](Thread& thread) {
            Nanoseconds answered = 0;
            thread.tick.compare_exchange_strong(answered, time, std::memory_order_relaxed);
          });
        }
      }).detach();
      has_ticks_ = true;
    } catch (const std::system_error& error) {
      run_.warnings.warn("no ticks", "no thread could be started ({}), so every call is timed.",
                         error.what());
    }
  });
  return has_ticks_;
}

}  // namespace kp
