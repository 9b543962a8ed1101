// What a call's arguments mean in the MPI library that the program runs with. Nothing here
// communicates, or looks at an argument that MPI itself would ignore.
#pragma once

#include <map>

#include "mpi/buffers.hpp"
#include "preload.hpp"
#include "runtime/base/spin_lock.hpp"

namespace kp::mpi {

class Library {
 public:
  explicit Library(const Preload& preload);

  /// False for a library that is of neither Open MPI's nor MPICH's family. Its calls are only
  /// timed.
  bool is_known() const { return world_ != 0; }

  /// Before a call: has it fill in `room` where it would drop a status that we need.
  void keep_status(const Call& call, Arguments& arguments, void* room) const;
  /// Before a call: the rank that it may wait for, if that takes no question to MPI.
  int awaited_rank(const Call& call, const Arguments& arguments) const;
  /// Before a call: those that it is sure to be given, and that are not empty.
  Buffers buffers(const Call& call, const Arguments& arguments) const;

  // After a call has succeeded, so that its handles are known to be valid.
  std::uint64_t bytes(const Call& call, const Arguments& arguments) const;
  /// In MPI_COMM_WORLD. Like the awaited rank, it is negative if there is none.
  int destination(const Call& call, const Arguments& arguments);

  /// A handle may come back for another communicator.
  void forget_communicators();

 private:
  bool is_world(Word communicator) const { return (communicator & handle_mask_) == world_; }
  bool is_between_groups(Word communicator) const;
  std::int64_t count_of(const Call& call, int count_at, Word type,
                        const Arguments& arguments) const;
  int in_world(Word communicator, int rank) const;

  Word world_ = 0;
  Word handle_mask_ = ~Word{0};
  Word in_place_ = 0;
  Word no_status_ = 0;
  int no_process_ = 0;

  int (*type_size_)(Word, std::int64_t*) = nullptr;
  int (*get_count_)(Word, Word, int*) = nullptr;
  int (*test_inter_)(Word, int*) = nullptr;
  int (*size_)(Word, int*) = nullptr;
  int (*remote_size_)(Word, int*) = nullptr;
  int (*group_)(Word, Word*) = nullptr;
  int (*remote_group_)(Word, Word*) = nullptr;
  int (*translate_)(Word, int, const int*, Word, int*) = nullptr;
  int (*free_group_)(Word*) = nullptr;

  SpinLock ranks_lock_;
  std::map<std::pair<Word, int>, int> ranks_;
};

}  // namespace kp::mpi
