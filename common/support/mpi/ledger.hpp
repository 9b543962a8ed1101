// What a call's frame has no room for: several messages, and bytes that are known later or never.
#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

#include "runtime/state/events.hpp"

namespace kp::mpi {

/// Of one call path. It lasts for the whole run, and any thread may add to it.
struct Tally {
  std::atomic<std::uint64_t> calls_of_unknown_size{0};
  std::atomic<std::uint64_t> later_bytes{0};
  std::atomic<std::uint64_t> started_messages{0};
};

/// Offered by a tool that keeps such totals. Both calls are for the open frame's own thread, while
/// that is inside the tools.
class Ledger {
 public:
  static constexpr std::string_view kName = "mpi-ledger/1";
  /// For a peer whose rank in the whole job is not known.
  static constexpr int kSomePeer = -1;

  virtual ~Ledger() = default;
  virtual Tally& tally_of(const Frame& call) = 0;
  virtual void add_message(const Frame& call, int peer, std::uint64_t bytes) = 0;
};

}  // namespace kp::mpi
