#include "mpi_library.hpp"

#include <dlfcn.h>

#include <mutex>

#include "loaded_object.hpp"

namespace kp::mpi {
namespace {

// The handle is never closed, so the library stays while we hold its functions.
void* scope_of(const void* function) {
  const char* path = LoadedObject::at(function).path();
  return dlopen(*path != '\0' ? path : nullptr, RTLD_LAZY | RTLD_NOLOAD);
}

/// What a function puts into its last argument.
template <class Function>
int answer(Function ask, Word handle) {
  int value = 0;
  ask(handle, &value);
  return value;
}

}  // namespace

Library::Library(const Preload& preload) : preload_(preload), mpi_{scope_of(preload.library)} {
  if (mpi_.scope != nullptr && mpi_.is_whole) constants_ = constants_of(mpi_.scope);
  if (constants_.handle_size == sizeof(std::uint32_t)) handle_mask_ = 0xffffffff;
  dlerror();
}

bool Library::ask_if_started() {
  if (preload_.open_sessions == 0 && !mpi_.has_world()) return false;
  return has_started_ = true;
}

std::optional<Word> Library::group_of_job() const {
  Word group = 0;
  const Word session = preload_.only_session;
  const bool is_found = mpi_.has_world()
                            ? mpi_.group(constants_.world, &group) == 0
                            : session != 0 && mpi_.group_of_set != nullptr &&
                                  mpi_.group_of_set(session, "mpi://WORLD", &group) == 0;
  return is_found ? std::optional(group) : std::nullopt;
}

std::optional<std::pair<int, int>> Library::place_in_job() const {
  std::optional<Word> group = group_of_job();
  if (!group) return std::nullopt;
  const std::pair place(answer(mpi_.group_rank, *group), answer(mpi_.group_size, *group));
  mpi_.free_group(&*group);
  return place;
}

Bytes Library::bytes_of(std::int64_t count, Word type) const {
  // Without elements the type may be a null handle, of which MPI would complain.
  if (count == 0) return 0;
  std::int64_t size = 0;
  if (count < 0 || mpi_.type_size(type, &size) != 0 || size < 0) return std::nullopt;
  return static_cast<std::uint64_t>(count) * static_cast<std::uint64_t>(size);
}

// These libraries keep bytes in a status, so this holds for a part of a derived type too.
Bytes Library::bytes_that_arrived(Word status) const {
  std::int64_t count = -1;
  if (mpi_.elements(status, constants_.byte, &count) != 0 || count < 0) return std::nullopt;
  return static_cast<std::uint64_t>(count);
}

bool Library::was_cancelled(Word status) const { return answer(mpi_.was_cancelled, status) != 0; }

int Library::rank_in(Word communicator) const { return answer(mpi_.rank, communicator); }

int Library::neighbours_in(Word communicator) const {
  const int topology = answer(mpi_.topology, communicator);
  if (topology == constants_.cartesian) return 2 * answer(mpi_.dimensions, communicator);
  int count = 0;
  int sources = 0;
  int is_weighted = 0;
  topology == constants_.graph ? mpi_.degree(communicator, rank_in(communicator), &count)
                               : mpi_.degrees(communicator, &sources, &count, &is_weighted);
  return count;
}

int Library::size_of(Word communicator, Partners partners) const {
  if (partners == Partners::neighbours) return neighbours_in(communicator);
  const bool is_remote = partners == Partners::others && answer(mpi_.test_inter, communicator) != 0;
  return answer(is_remote ? mpi_.remote_size : mpi_.size, communicator);
}

bool Library::is_missing_neighbour(Word communicator, int index) const {
  if (answer(mpi_.topology, communicator) != constants_.cartesian) return false;
  int below = 0;
  int above = 0;
  mpi_.shift(communicator, index / 2, 1, &below, &above);
  return (index % 2 == 0 ? below : above) == constants_.no_process;
}

int Library::translated(Word communicator, int rank) {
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

void Library::forget_communicators() {
  const std::lock_guard lock(ranks_lock_);
  ranks_.clear();
}

}  // namespace kp::mpi
