#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "runtime/head/chain.hpp"
#include "runtime/tool/run.hpp"

namespace kp {

/// All that the head owns. Tools get a part of it, as a `Run`.
struct RunState {
  explicit RunState(std::function<void(Thread&)> on_thread_exit)
      : threads(std::move(on_thread_exit)) {}

  const Nanoseconds start = now();
  const Nanoseconds unix_offset = now<std::chrono::system_clock>() - now();

  Process process = Process::current();
  Warnings warnings;
  Settings settings{warnings};
  Journal journal;
  Output output{warnings, journal};
  OwnTraffic own_traffic;
  Threads threads;
  MemoryLedger memory;
  Chain chain{warnings};
  Services services;
  RunFacts facts;
  /// Guards the metadata and sections among the facts.
  std::mutex rare_events;

  std::atomic<FenceFunction> fence{nullptr};
  std::atomic<bool> has_asynchronous_back_end{false};

  bool is_asynchronous() const {
    return has_asynchronous_back_end.load(std::memory_order_relaxed) || memory.has_device_space();
  }
  /// Async-signal-safe.
  void note_signal(int number) {
    facts.signal = number;
    journal.note(JournalEntry::Event::signalled, number);
  }
  Run seen_by_tools(Head& head) {
    return {start,  unix_offset, process,  settings,    output,   threads,
            memory, facts,       warnings, own_traffic, services, head};
  }
};

}  // namespace kp
