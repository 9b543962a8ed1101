// The handles and constants of the MPI library that the program runs with, and the questions that
// we ask it. Nothing here communicates.
#pragma once

#include <dlfcn.h>

#include <map>
#include <mutex>
#include <optional>

#include "loaded_object.hpp"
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

  explicit Library(const Preload& preload) : preload_(preload), mpi_{scope_of(preload.library)} {
    if (mpi_.scope != nullptr && mpi_.is_whole) constants_ = constants_of(mpi_.scope);
    if (constants_.handle_size == sizeof(std::uint32_t)) handle_mask_ = 0xffffffff;
    dlerror();
  }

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
  std::optional<std::pair<int, int>> place_in_job() const {
    std::optional<Word> group = group_of_job();
    if (!group) return std::nullopt;
    const std::pair place(answer(mpi_.group_rank, *group), answer(mpi_.group_size, *group));
    mpi_.free_group(&*group);
    return place;
  }

  // The rest are for after a call has succeeded, so that its handles are known to be valid.

  Bytes bytes_of(std::int64_t count, Word type) const {
    // Without elements the type may be a null handle, of which MPI would complain.
    if (count == 0) return 0;
    std::int64_t size = 0;
    if (count < 0 || mpi_.type_size(type, &size) != 0 || size < 0) return std::nullopt;
    return static_cast<std::uint64_t>(count) * static_cast<std::uint64_t>(size);
  }

  // These libraries keep bytes in a status, so this holds for a part of a derived type too.
  Bytes bytes_that_arrived(Word status) const {
    std::int64_t count = -1;
    if (mpi_.elements(status, constants_.byte, &count) != 0 || count < 0) return std::nullopt;
    return static_cast<std::uint64_t>(count);
  }

  bool was_cancelled(Word status) const { return answer(mpi_.was_cancelled, status) != 0; }
  int rank_in(Word communicator) const { return answer(mpi_.rank, communicator); }

  int size_of(Word communicator, Partners partners) const {
    if (partners == Partners::neighbours) return neighbours_in(communicator);
    const bool is_remote =
        partners == Partners::others && answer(mpi_.test_inter, communicator) != 0;
    return answer(is_remote ? mpi_.remote_size : mpi_.size, communicator);
  }

  /// At the edge of a grid, some neighbours are missing.
  bool is_missing_neighbour(Word communicator, int index) const {
    if (answer(mpi_.topology, communicator) != constants_.cartesian) return false;
    int below = 0;
    int above = 0;
    mpi_.shift(communicator, index / 2, 1, &below, &above);
    return (index % 2 == 0 ? below : above) == constants_.no_process;
  }

  int rank_in_job(Word communicator, int rank) {
    if (rank == constants_.no_process) return kNobody;
    return is_world(communicator) ? rank : translated(as_handle(communicator), rank);
  }

  /// A handle may come back for another communicator.
  void forget_communicators() {
    const std::lock_guard lock(ranks_lock_);
    ranks_.clear();
  }

 private:
  // The handle is never closed, so the library stays while we hold its functions.
  static void* scope_of(const void* function) {
    const char* path = LoadedObject::at(function).path();
    return dlopen(*path != '\0' ? path : nullptr, RTLD_LAZY | RTLD_NOLOAD);
  }

  /// What a function puts into its last argument.
  template <class Function>
  static int answer(Function ask, Word handle) {
    int value = 0;
    ask(handle, &value);
    return value;
  }

  bool ask_if_started() {
    if (preload_.open_sessions == 0 && !mpi_.has_world()) return false;
    return has_started_ = true;
  }

  /// To be freed.
  std::optional<Word> group_of_job() const {
    Word group = 0;
    const Word session = preload_.only_session;
    const bool is_found = mpi_.has_world()
                              ? mpi_.group(constants_.world, &group) == 0
                              : session != 0 && mpi_.group_of_set != nullptr &&
                                    mpi_.group_of_set(session, "mpi://WORLD", &group) == 0;
    return is_found ? std::optional(group) : std::nullopt;
  }

  int neighbours_in(Word communicator) const {
    const int topology = answer(mpi_.topology, communicator);
    if (topology == constants_.cartesian) return 2 * answer(mpi_.dimensions, communicator);
    int count = 0;
    int sources = 0;
    int is_weighted = 0;
    topology == constants_.graph ? mpi_.degree(communicator, rank_in(communicator), &count)
                                 : mpi_.degrees(communicator, &sources, &count, &is_weighted);
    return count;
  }

  int translated(Word communicator, int rank) {
    constexpr std::size_t kMostRanks = 1U << 16U;
    {
      const std::lock_guard lock(ranks_lock_);
      if (const auto known = ranks_.find({communicator, rank}); known != ranks_.end())
        return known->second;
    }
    int found = -1;
    if (std::optional<Word> job = group_of_job()) {
      Word own = 0;
      (answer(mpi_.test_inter, communicator) != 0 ? mpi_.remote_group : mpi_.group)(communicator,
                                                                                    &own);
      mpi_.translate(own, 1, &rank, *job, &found);
      mpi_.free_group(&own);
      mpi_.free_group(&*job);
    }
    const std::lock_guard lock(ranks_lock_);
    if (ranks_.size() == kMostRanks) ranks_.clear();
    return ranks_[{communicator, rank}] = found >= 0 ? found : kStranger;
  }

  const Preload& preload_;
  const Functions mpi_;
  Constants constants_;
  Word handle_mask_ = ~Word{0};
  std::atomic<bool> has_started_{false};

  SpinLock ranks_lock_;
  std::map<std::pair<Word, int>, int> ranks_;
};

}  // namespace kp::mpi
