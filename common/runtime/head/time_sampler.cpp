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
  Path& path = *frame.path;
  const Nanoseconds time = thread.clock.read() - frame.start;
  if (frame.unfinished || time >= path.sample->long_from()) return true;
  if (frame.pick == Pick::clocked) {
    path.clocked.add(time);
  } else {
    path.sample->add_stall(thread.cost.stalled() - frame.stall);
  }
  return false;
}

void TimeSampler::settle(Thread& thread, Frame& frame) {
  Path& path = *frame.path;
  const CallSample::Call call{path.calls, frame.own_duration(), frame.pick == Pick::timed};
  if (path.sample == nullptr) path.sample = &thread.samples.emplace_back(call, path.clocked);
  CallSample& sample = *path.sample;
  frame.stands_for = sample.add(call);
  if (sample.next_pick() == 0) {
    // A program with hundreds of hot paths cannot afford thousands of timed calls for each.
    constexpr std::uint64_t kManyFirstCalls = 32'000;
    if (call.number < (++thread.first_calls < kManyFirstCalls ? 2000 : 256)) return;
  }

  // At 2%, calls of 250 ns are clocked, and those of about 100 us are timed.
  const double budget = run_.facts.budget;
  CallSample::Prices prices{5 / budget, 10 * thread.cost.of_timing_a_frame() / budget};
  const bool is_on_host = !frame.device.is_asynchronous();
  if (path.kind == Kind::call || (path.kind == Kind::fence && !is_on_host))
    prices.clocked_from = 0;  // It may have to wait at any time.
  sample.plan_after(call.number, prices, frame.stop - run_.start, thread.random());
  // A fence on the host has nothing to wait for, and so needs no ticks either.
  if (path.clocked.long_from == 0 && path.kind != Kind::fence && !has_ticks())
    path.clocked.long_from = sample.long_from();
  path.next_timed = sample.next_pick();
}

// For the shortest calls, even the cycle counter would cost as much as all the rest of an event.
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
      run_.warnings.warn("no ticks", "no thread could be started ({}), so short calls cost more.",
                         error.what());
    }
  });
  return has_ticks_;
}

}  // namespace kp
