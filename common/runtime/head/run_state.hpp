#pragma once

#include <atomic>
#include <mutex>

#include "runtime/head/chain.hpp"

namespace kp {

/// The run, with what only the head sees of it.
struct RunState : Run {
  using Run::Run;

  Chain chain{warnings};
  /// Guards the metadata and sections among the facts.
  std::mutex rare_events;

  std::atomic<bool> has_folded_paths{false};
  std::atomic<bool> has_lumped_paths{false};
  std::atomic<FenceFunction> fence{nullptr};
  std::atomic<bool> has_asynchronous_back_end{false};

  bool is_asynchronous() const {
    return has_asynchronous_back_end.load(std::memory_order_relaxed) || memory.has_device_space();
  }
};

}  // namespace kp
