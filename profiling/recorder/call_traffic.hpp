// The sizes of the frames that tools open, such as MPI's calls, and whom they sent to.
#pragma once

#include <deque>
#include <unordered_map>

#include "formats/profile/profile.hpp"
#include "support/mpi/ledger.hpp"
#include "support/recording/call_times.hpp"

namespace kp {

class CallTraffic final : mpi::Ledger {
 public:
  /// Each thread keeps this many peers apart, and further ones together.
  static constexpr std::size_t kMostPeers = 256;

  explicit CallTraffic(const Run& run) : run_(run), threads_(run) {
    run.services.offer<mpi::Ledger>(*this);
  }

  void add(const Frame& call);

  // Both need a pause.
  void add_to(MergedPaths& paths) const;
  std::vector<Messages> sent() const;

 private:
  struct Durations {
    std::uint64_t calls = 0;
    std::uint64_t stood_for = 0;  // By those that were timed; `total` is of that many.
    Nanoseconds total = 0;
    Nanoseconds least = std::numeric_limits<Nanoseconds>::max();
  };
  struct OfThread {
    PathVector<std::vector<Durations>> by_size;  // By SizeClass::bits.
    PathVector<mpi::Tally*> tally_by_path;
    std::deque<mpi::Tally> tallies;
    std::unordered_map<int, Messages> by_peer;
  };

  mpi::Tally& tally_of(const Frame& call) override;
  void add_message(const Frame& call, int peer, std::uint64_t bytes) override;

  const Run& run_;
  PerThread<OfThread> threads_;
};

}  // namespace kp
