// The live blocks, which of them may be touched, and the passes over those.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "cuda_memory.hpp"
#include "fault_log.hpp"
#include "formats/check/record.hpp"
#include "formats/check/settings.hpp"
#include "view_header.hpp"

namespace kp::check {

enum class Home : std::uint8_t { host, pinned, gpu, unknown };

/// A kernel or copy on an asynchronous back end.
struct Queued {
  Step step;
  std::uint64_t serial = 0;  ///< 0 for none.
  std::uint32_t queue = 0;
};

/// What surrounds a View's data and is the checker's to fill: poison for reads, and a canary for
/// writes. Part of the header lies within `before`.
struct Rim {
  Span before;
  Span after;
  std::array<Mark, 2> marks;
  std::vector<std::uint64_t> header;  ///< The words that are Kokkos's, from `header_start` on.
  std::uintptr_t header_start = 0;
  std::uint32_t padding = 0;  ///< What follows an odd number of 4-byte elements.
  std::uint64_t hash = 0;
  Seen seen;
};

struct View {
  std::uint64_t serial = 0;  ///< In the order in which the blocks were announced.
  std::string label;
  const MemorySpace* space = nullptr;
  Home home = Home::unknown;
  std::uintptr_t block = 0;
  std::uint64_t bytes = 0;
  const Thread* maker = nullptr;
  std::function<std::string()> find_place;  ///< Where it was made; set only if it has no label.
  std::uint64_t maker_stack = 0;            ///< Likewise.
  Mark mark;
  bool is_filled = false;
  bool has_filled_integers = false;
  bool came_late = false;  ///< Its allocation was not seen.

  std::optional<Header> header;  ///< Set once it is verified.
  bool is_checked = false;       ///< Only then may its data be read.
  std::size_t place_in_list = 0;
  bool is_excluded = false;
  bool is_protected = false;    ///< The program has taken rights from some of its pages.
  bool is_being_freed = false;  ///< Its record is then of another class already.
  bool is_gone = false;  ///< Its record no longer fits, so it has been freed or is about to be.
  Scan scan;             ///< The latest.
  Seen seen;             ///< When that was.
  std::optional<std::uint64_t> latest_hash;
  bool has_changed = false;  ///< Between the latest two hashes, or there was only one.

  // For the check of values.
  Signs ignored = 0;
  Signs leftovers = 0;  ///< What it may hold from the memory's earlier use.
  std::uint64_t moved_marks = 0;
  std::uint64_t stored_nan = 0;  ///< The bits of the NaN that it holds on purpose, if any.
  std::string stored_by;
  bool has_only_stored_nans = false;  ///< Known for the latest scan.
  int awaited_messages = 0;           ///< MPI may be writing it.
  Step receiver;  ///< The latest MPI call that wrote it, since it was last compared.

  // For the check of stray accesses.
  std::optional<Rim> rim;

  // For the comparison with a record.
  std::uint64_t name_key = 0;  ///< 0 if it is not compared.
  std::uint32_t ordinal = 0;
  std::optional<Digest> digest;
  std::uint64_t recorded_hash = 0;
  bool differed_before = false;
  bool was_compared = false;

  // For the check of fences.
  Queued writer;
  Queued reacher;

  bool is_guarded() const { return home == Home::host && is_in_zone(block); }
  bool is_readable() const { return is_checked && !is_gone && !is_protected; }
  /// The label in quotes, or failing that the line that made it.
  std::string name() const;
  /// Such as `View "x"`, with the space unless that is the host's.
  std::string title() const;
};
using ViewList = std::vector<View*>;

/// The label in quotes, or failing that the line that `find_place` gives.
std::string name_of_view(const std::string& label, const std::function<std::string()>& find_place);
/// How to decode an index into a View of several dimensions.
std::string index_explained(std::uint64_t index, std::uint64_t byte);
/// The names of the first few.
std::string names_of(const ViewList& views);

/// The hashes that a pass is to work out: for the comparison, and for the check of fences.
struct Wanted {
  bool hashes_to_compare = false;
  bool hashes_beyond_host = false;
};

class Views {
 public:
  Views(const Run& run, const Steps& steps, FaultLog& log);

  /// Fills the block, if its allocator shows that it has room for a header. A large one straight
  /// from `HostSpace::allocate` can pass that test; it is filled within its own bounds, and never
  /// read.
  View& add(const MemoryEvent& event);
  void remove(View& view);
  View* at_block(const void* block);
  /// The block in which `address` lies.
  View* holding(std::uintptr_t address);
  /// Kokkos writes a header only after it has announced the block. Returns the newly checked Views.
  ViewList verify_new_blocks(const Thread* thread);
  bool has_new_blocks() const { return !unverified_.empty(); }

  /// The blocks on either side of an address, which may lie in the first; null where there is none.
  std::array<View*, 2> round(std::uintptr_t address);
  bool has_label(std::string_view label) const;
  /// Sets `is_gone`, so that a View that was freed unseen is not read.
  void check_records(const ViewList& views);

  const std::map<std::uintptr_t, View>& all() const { return blocks_; }
  /// In the order in which they were made.
  const ViewList& checked();
  void note_initialised(View& view);
  /// Whether a View that may hold integers has been filled, and Kokkos has not initialised it.
  bool has_filled_integers() const { return filled_integers_ > 0; }
  /// Of those of the host that were checked.
  std::uint64_t count_unguarded() const { return unguarded_; }
  bool has_guarded_any() const { return has_guarded_any_; }
  bool has_any_beyond_host() const { return beyond_host_ > 0; }
  /// Stops reading the Views that have pages in this range.
  void note_protection(std::uintptr_t start, std::uintptr_t end);
  /// Returns those of `views` whose `scan` is fresh.
  ViewList scan(const ViewList& views, Wanted wanted);
  /// Runs scans of the caller's own making, one for each View. False if any failed.
  bool run_scans(const ViewList& views, std::vector<Scan>& scans);
  /// Counts the marks in a View, its own included.
  std::uint64_t count_marks(View& view);

  Memory& memory_of(const View& view);
  /// The bytes from the block's start to the end of what its allocator handed out; 0 if unknown.
  std::uint64_t room_of(const View& view);
  /// Those that Kokkos is about to free.
  std::vector<const View*> dying() const;

  Team team;
  CudaMemory cuda;

 private:
  void fill(View& view);
  bool verify(View& view);
  Element element_of(const View& view) const;

  const Run& run_;
  const Steps& steps_;
  FaultLog& log_;
  HostMemory host_{team};
  Headers headers_{host_};
  const Labels excluded_;
  const Labels may_be_infinite_;
  const std::vector<TypeRule> types_;
  const bool fills_;
  std::uint64_t header_bytes_ = kHeaderBytes;

  std::map<std::uintptr_t, View> blocks_;
  std::uint64_t latest_serial_ = 0;
  std::map<std::uint64_t, std::pair<View*, int>> unverified_;  // By serial, with the tries so far.
  ViewList checked_;  // Null for those that were freed since it was last asked for.
  std::size_t holes_ = 0;
  bool has_guarded_any_ = false;
  std::uint64_t unguarded_ = 0;
  std::uint64_t filled_integers_ = 0;
  std::size_t beyond_host_ = 0;
};

}  // namespace kp::check
