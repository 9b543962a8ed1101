#include "mpi_library.hpp"

#include <dlfcn.h>

#include <mutex>
#include <type_traits>

#include "loaded_object.hpp"

namespace kp::mpi {

Library::Library(const Preload& preload) : preload_(preload) {
  // The handle is never closed, so the library stays while we hold its functions.
  const char* path = LoadedObject::at(preload.library).path();
  scope_ = dlopen(*path != '\0' ? path : nullptr, RTLD_LAZY | RTLD_NOLOAD);
  if (scope_ != nullptr && bind_functions()) {
    constants_ = constants_of(scope_);
    if (constants_.handle_size == sizeof(std::uint32_t)) handle_mask_ = 0xffffffff;
  }
  dlerror();
}

bool Library::bind_functions() {
  const auto bind = [&](auto& function, const char* symbol) {
    function = reinterpret_cast<std::remove_reference_t<decltype(function)>>(dlsym(scope_, symbol));
    return function != nullptr;
  };
  bind(group_of_set_, "PMPI_Group_from_session_pset");
  return bind(initialized_, "PMPI_Initialized") && bind(finalized_, "PMPI_Finalized") &&
         (bind(type_size_, "PMPI_Type_size_c") || bind(type_size_, "PMPI_Type_size_x")) &&
         (bind(elements_, "PMPI_Get_elements_c") || bind(elements_, "PMPI_Get_elements_x")) &&
         bind(was_cancelled_, "PMPI_Test_cancelled") && bind(test_inter_, "PMPI_Comm_test_inter") &&
         bind(rank_, "PMPI_Comm_rank") && bind(size_, "PMPI_Comm_size") &&
         bind(remote_size_, "PMPI_Comm_remote_size") && bind(group_, "PMPI_Comm_group") &&
         bind(remote_group_, "PMPI_Comm_remote_group") && bind(group_rank_, "PMPI_Group_rank") &&
         bind(group_size_, "PMPI_Group_size") && bind(translate_, "PMPI_Group_translate_ranks") &&
         bind(free_group_, "PMPI_Group_free") && bind(topology_, "PMPI_Topo_test") &&
         bind(dimensions_, "PMPI_Cartdim_get") && bind(shift_, "PMPI_Cart_shift") &&
         bind(degree_, "PMPI_Graph_neighbors_count") &&
         bind(degrees_, "PMPI_Dist_graph_neighbors_count");
}

bool Library::has_world() const {
  int has_begun = 0;
  int has_ended = 0;
  initialized_(&has_begun);
  finalized_(&has_ended);
  return has_begun != 0 && has_ended == 0;
}

bool Library::ask_if_started() {
  if (preload_.open_sessions == 0 && !has_world()) return false;
  return has_started_ = true;
}

std::optional<Word> Library::group_of_job() const {
  Word group = 0;
  const Word session = preload_.only_session;
  const bool is_found = has_world() ? group_(constants_.world, &group) == 0
                                    : session != 0 && group_of_set_ != nullptr &&
                                          group_of_set_(session, "mpi://WORLD", &group) == 0;
  return is_found ? std::optional(group) : std::nullopt;
}

std::optional<std::pair<int, int>> Library::place_in_job() const {
  std::optional<Word> group = group_of_job();
  if (!group) return std::nullopt;
  std::pair<int, int> place{};
  group_rank_(*group, &place.first);
  group_size_(*group, &place.second);
  free_group_(&*group);
  return place;
}

Bytes Library::bytes_of(std::int64_t count, Word type) const {
  // Without elements the type may be a null handle, of which MPI would complain.
  if (count == 0) return 0;
  std::int64_t size = 0;
  if (count < 0 || type_size_(type, &size) != 0 || size < 0) return std::nullopt;
  return static_cast<std::uint64_t>(count) * static_cast<std::uint64_t>(size);
}

// These libraries keep bytes in a status, so this holds for a part of a derived type too.
Bytes Library::bytes_that_arrived(Word status) const {
  std::int64_t count = -1;
  if (elements_(status, constants_.byte, &count) != 0 || count < 0) return std::nullopt;
  return static_cast<std::uint64_t>(count);
}

bool Library::was_cancelled(Word status) const {
  int flag = 0;
  was_cancelled_(status, &flag);
  return flag != 0;
}

bool Library::is_between_groups(Word communicator) const {
  int flag = 0;
  test_inter_(communicator, &flag);
  return flag != 0;
}

int Library::rank_in(Word communicator) const {
  int rank = 0;
  rank_(communicator, &rank);
  return rank;
}

int Library::neighbours_in(Word communicator) const {
  int topology = 0;
  int count = 0;
  topology_(communicator, &topology);
  if (topology == constants_.cartesian) {
    dimensions_(communicator, &count);
    return 2 * count;
  }
  int sources = 0;
  int is_weighted = 0;
  topology == constants_.graph ? degree_(communicator, rank_in(communicator), &count)
                               : degrees_(communicator, &sources, &count, &is_weighted);
  return count;
}

int Library::size_of(Word communicator, Partners partners) const {
  if (partners == Partners::neighbours) return neighbours_in(communicator);
  int size = 0;
  const bool is_remote = partners == Partners::others && is_between_groups(communicator);
  (is_remote ? remote_size_ : size_)(communicator, &size);
  return size;
}

bool Library::is_missing_neighbour(Word communicator, int index) const {
  int topology = 0;
  topology_(communicator, &topology);
  if (topology != constants_.cartesian) return false;
  int below = 0;
  int above = 0;
  shift_(communicator, index / 2, 1, &below, &above);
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
    (is_between_groups(communicator) ? remote_group_ : group_)(communicator, &own);
    translate_(own, 1, &rank, *job, &found);
    free_group_(&own);
    free_group_(&*job);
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
