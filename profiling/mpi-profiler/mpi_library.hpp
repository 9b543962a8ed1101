// The handles and constants of the MPI library that the program runs with, and the questions that
// we ask it. Nothing here communicates.
#pragma once

#include <map>
#include <optional>

#include "preload.hpp"
#include "runtime/base/spin_lock.hpp"
#include "support/mpi/functions.hpp"

namespace kp::mpi {

/// Nothing if they are unknown.
using Bytes = std::optional<std::uint64_t>;
/// Room for the status of any family.
using Status = std::array<std::uint64_t, 4>;

class Library {
 public:
  /// A peer whose rank in the whole job is not known.
  static constexpr int kStranger = -2;
  static constexpr int kNobody = -1;

  explicit Library(const Preload& preload);

  /// False for a library of no family that we know. Nothing below may then be used.
  bool is_known() const { return constants_.is_known(); }
  /// Nor before this: calls that come earlier go to stubs, or are errors.
  bool has_started() { return has_started_.load(std::memory_order_relaxed) || ask_if_started(); }

  /// For `dlsym`.
  void* scope() const { return mpi_.scope; }
  const Constants& constants() const { return constants_; }
  Word as_handle(Word argument) const { return argument & handle_mask_; }
  Word handle_at(Word array, std::size_t index = 0) const {
    return constants_.handle_size == sizeof(Word) ? as_pointer<Word>(array)[index]
                                                  : as_pointer<std::uint32_t>(array)[index];
  }
  bool is_world(Word communicator) const { return as_handle(communicator) == constants_.world; }

  /// This process's rank and the job's size.
  std::optional<std::pair<int, int>> place_in_job() const;

  // These are for after a call has succeeded, so that its handles are known to be valid.
  Bytes bytes_of(std::int64_t count, Word type) const;
  Bytes bytes_that_arrived(Word status) const;
  bool was_cancelled(Word status) const;
  int rank_in(Word communicator) const;
  int size_of(Word communicator, Partners partners) const;
  /// At the edge of a grid, some neighbours are missing.
  bool is_missing_neighbour(Word communicator, int index) const;
  int rank_in_job(Word communicator, int rank) {
    if (rank == constants_.no_process) return kNobody;
    return is_world(communicator) ? rank : translated(as_handle(communicator), rank);
  }

  /// A handle may come back for another communicator.
  void forget_communicators();

 private:
  bool ask_if_started();
  /// To be freed.
  std::optional<Word> group_of_job() const;
  int neighbours_in(Word communicator) const;
  int translated(Word communicator, int rank);

  const Preload& preload_;
  const Functions mpi_;
  Constants constants_;
  Word handle_mask_ = ~Word{0};
  std::atomic<bool> has_started_{false};

  SpinLock ranks_lock_;
  std::map<std::pair<Word, int>, int> ranks_;
};

}  // namespace kp::mpi
