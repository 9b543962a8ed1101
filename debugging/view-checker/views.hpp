// The live blocks, which of them may be touched, and the passes over those.
#pragma once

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

struct View {
  std::string label;
  const MemorySpace* space = nullptr;
  Home home = Home::unknown;
  std::uintptr_t block = 0;
  std::uint64_t bytes = 0;
  const Thread* maker = nullptr;
  std::function<std::string()> find_place;  ///< Where it was made; set only if it has no label.
  Mark mark;
  bool is_filled = false;
  bool came_late = false;  ///< Its allocation was not seen.

  std::optional<Header> header;  ///< Set once it is verified.
  bool is_checked = false;       ///< Only then may its data be read.
  bool is_gone = false;  ///< Its record no longer fits, so it has been freed or is about to be.
  Scan scan;             ///< The latest.
  std::optional<std::uint64_t> latest_hash;
  bool has_changed = false;  ///< Between the latest two hashes, or there was only one.

  // For the check of values.
  Signs ignored = 0;
  Signs leftovers = 0;  ///< What it may hold from the memory's earlier use.
  std::uint64_t moved_marks = 0;
  bool receives_messages = false;
  bool awaits_message = false;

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

  /// The label in quotes, or failing that the line that made it.
  std::string name() const;
  /// Such as `View "x"`, with the space unless that is the host's.
  std::string title() const;
};
using ViewList = std::vector<View*>;

/// The names of the first few.
std::string names_of(const ViewList& views);

/// The hashes that a pass is to work out: for the comparison, and for the check of fences.
struct Wanted {
  bool hashes_to_compare = false;
  bool hashes_beyond_host = false;
};

class Views {
 public:
  Views(const Run& run, FaultLog& log);

  /// Fills the block, if its allocator shows that it has room for a header.
  View& add(const MemoryEvent& event);
  void remove(View& view);
  View* at_block(const void* block);
  /// The block in which `address` lies.
  View* holding(std::uintptr_t address);
  /// Kokkos writes a header only after it has announced the block. Returns the newly checked Views.
  ViewList verify_new_blocks(const Thread* thread);
  bool has_new_blocks() const { return !unverified_.empty(); }

  bool has_label(std::string_view label) const;
  /// Sets `is_gone`, so that a View that was freed unseen is not read. One that `is_being_freed`
  /// has a record of another class already.
  void check_records(const ViewList& views, bool is_being_freed);

  const ViewList& checked() const { return checked_; }
  /// Returns those of `views` whose `scan` is fresh.
  ViewList scan(const ViewList& views, Wanted wanted);
  /// Runs scans of the caller's own making, one for each View. False if any failed.
  bool run_scans(const ViewList& views, std::vector<Scan>& scans);
  /// Counts the marks in a View, its own included.
  std::uint64_t count_marks(View& view);

  Memory& memory_of(const View& view);
  /// Those that Kokkos is about to free.
  std::vector<const View*> dying() const;

  Team team;
  CudaMemory cuda;

 private:
  void fill(View& view);
  bool verify(View& view);
  Element element_of(const View& view) const;

  const Run& run_;
  FaultLog& log_;
  HostMemory host_{team};
  Headers headers_{host_};
  const Labels excluded_;
  const Labels may_be_infinite_;
  const std::vector<TypeRule> types_;
  const bool fills_;
  std::uint64_t header_bytes_ = kHeaderBytes;

  std::map<std::uintptr_t, View> blocks_;
  std::map<View*, int> unverified_;  // With the tries so far.
  ViewList checked_;
};

}  // namespace kp::check
