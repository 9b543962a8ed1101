// After a gap in the events, makes the ledger agree with the Views that exist.
#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "runtime/head/allocations.hpp"
#include "runtime/head/live_records.hpp"

namespace kp {

/// For one thread at a time, but for `note_gap`.
class LedgerRepair {
 public:
  LedgerRepair(RunState& run, Allocations& allocations) : run_(run), allocations_(allocations) {}

  /// Puts the present blocks in doubt. A later one may not have its record yet.
  void note_gap();
  /// False while the repairs so far have used up their share of the run.
  bool is_affordable(bool is_urgent) const;
  /// `freed` is a block whose free is about to be told. False if the ledger may still be wrong.
  bool run(Thread& thread, const void* freed);
  /// Whether a block with no record, which may have been freed in a gap, is still in the ledger.
  bool holds_unproven_blocks() const;

 private:
  struct Entry {
    const MemorySpace* space;
    Block block;
    bool is_in_doubt;
  };

  std::vector<Entry> entries() const;
  bool compare(Thread& thread, const void* freed);
  bool fits(const Block& block, const LiveRecord& record);
  bool drop_if_freed(Thread& thread, const Entry& entry, bool is_surely_gone);
  bool adopt(Thread& thread, LiveRecords& records, std::vector<LiveRecord>& found);
  std::uint64_t header_bytes();

  RunState& run_;
  Allocations& allocations_;
  mutable std::mutex mutex_;
  std::map<const MemorySpace*, std::uint64_t> latest_in_doubt_;  // The blocks' serial numbers.
  std::uint64_t header_bytes_ = 0;                               // 0 until a record has shown it.
  std::vector<Entry> unproven_;
  int repairs_ = 0;
  Nanoseconds time_spent_ = 0;
};

}  // namespace kp
