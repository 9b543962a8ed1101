#include "mpi_library.hpp"

#include <dlfcn.h>

#include <mutex>
#include <numeric>
#include <string>

#include "runtime/base/text.hpp"

namespace kp::mpi {
namespace {

int as_int(Word word) { return static_cast<int>(static_cast<std::uint32_t>(word)); }

/// The arguments that hold a call's two buffers; -1 for none.
struct BufferPlaces {
  int sent = -1;
  int received = -1;
};

BufferPlaces places_of_buffers(const Call& call) {
  const std::string name = lower_case(call.name);
  const auto has = [&](std::string_view part) { return contains(name, part); };
  const bool has_payload = call.payload.rule != Payload::Rule::none;
  if (call.role == Role::collective) {
    if (has("bcast")) return {0, 0};
    if (has("reduce") || has("scan")) return {0, 1};
    if (has("scatterv") || has("alltoallv") || has("alltoallw")) return {0, 4};
    return has("gather") || has("scatter") || has("alltoall") ? BufferPlaces{0, 3} : BufferPlaces{};
  }
  if (!has_payload) return {};
  if (call.role == Role::exchange) return {0, has("replace") ? 0 : 5};
  const int place = call.role == Role::io ? call.payload.count - 1 : 0;
  const bool receives = call.role == Role::receive || has("_get") || has("read");
  return receives ? BufferPlaces{-1, place} : BufferPlaces{place, -1};
}

}  // namespace

Library::Library(const Preload& preload) {
  bool is_complete = true;
  const auto bind = [&](auto& function, const char* symbol) {
    function = reinterpret_cast<std::remove_reference_t<decltype(function)>>(preload.find(symbol));
    is_complete = is_complete && function != nullptr;
  };
  int (*version)(char*, int*) = nullptr;
  bind(version, "PMPI_Get_library_version");
  bind(type_size_, "PMPI_Type_size_x");
  bind(get_count_, "PMPI_Get_count");
  bind(test_inter_, "PMPI_Comm_test_inter");
  bind(size_, "PMPI_Comm_size");
  bind(remote_size_, "PMPI_Comm_remote_size");
  bind(group_, "PMPI_Comm_group");
  bind(remote_group_, "PMPI_Comm_remote_group");
  bind(translate_, "PMPI_Group_translate_ranks");
  bind(free_group_, "PMPI_Group_free");
  if (!is_complete) return;

  std::string name(1U << 14U, '\0');
  int length = 0;
  version(name.data(), &length);
  if (contains(name, "Open MPI")) {
    // A program that is not position-independent has its own copy, which is then the one in use.
    void* world = dlsym(RTLD_DEFAULT, "ompi_mpi_comm_world");
    world_ = reinterpret_cast<Word>(world != nullptr ? world : preload.find("ompi_mpi_comm_world"));
    in_place_ = 1;
    no_process_ = -2;
  } else if (contains(name, "MPICH") || contains(name, "MVAPICH") ||
             contains(name, "Intel(R) MPI")) {
    world_ = 0x44000000;
    handle_mask_ = 0xffffffff;
    in_place_ = ~Word{0};
    no_status_ = 1;
    no_process_ = -1;
  }
}

void Library::keep_status(const Call& call, Arguments& arguments, void* room) const {
  if (call.payload.rule == Payload::Rule::status && arguments[call.payload.count] == no_status_)
    arguments[call.payload.count] = reinterpret_cast<Word>(room);
}

int Library::awaited_rank(const Call& call, const Arguments& arguments) const {
  if (call.communicator < 0 || call.role == Role::exchange ||
      !is_world(arguments[call.communicator]))
    return -1;
  return as_int(arguments[call.peer]);
}

Buffers Library::buffers(const Call& call, const Arguments& arguments) const {
  const BufferPlaces places = places_of_buffers(call);
  const auto buffer_at = [&](int place, int peer) -> Word {
    if (place < 0 || arguments[place] == in_place_) return 0;
    if (call.role == Role::collective) return arguments[place];
    const bool has_no_peer = peer >= 0 && as_int(arguments[peer]) == no_process_;
    return has_no_peer || as_int(arguments[place + 1]) == 0 ? 0 : arguments[place];
  };
  const int source = call.role != Role::exchange ? call.peer : places.received == 0 ? 5 : 8;
  return {buffer_at(places.sent, call.peer), buffer_at(places.received, source),
          starts_with(call.name, "MPI_Start") || starts_with(call.name, "MPI_Win_")};
}

bool Library::is_between_groups(Word communicator) const {
  int flag = 0;
  test_inter_(communicator, &flag);
  return flag != 0;
}

std::int64_t Library::count_of(const Call& call, int count_at, Word type,
                               const Arguments& arguments) const {
  const Payload& payload = call.payload;
  const Word argument = arguments[count_at];
  if (payload.rule == Payload::Rule::count) return as_int(argument);
  int count = 0;
  if (payload.rule == Payload::Rule::status) {
    get_count_(argument, type, &count);
    return count;
  }
  // A reduction's counts are for its own group; those of an exchange are for the other.
  const Word communicator = arguments[payload.communicator];
  const bool is_remote = payload.buffer >= 0 && is_between_groups(communicator);
  (is_remote ? remote_size_ : size_)(communicator, &count);
  if (payload.rule == Payload::Rule::count_for_each_rank)
    return std::int64_t{count} * as_int(argument);
  const auto* counts = reinterpret_cast<const int*>(argument);  // NOLINT(performance-no-int-to-ptr)
  return std::accumulate(counts, counts + count, std::int64_t{0});
}

std::uint64_t Library::bytes(const Call& call, const Arguments& arguments) const {
  const Payload& payload = call.payload;
  if (payload.rule == Payload::Rule::none) return 0;
  // Such a root marks the group, of two, whose counts and types mean nothing.
  const int peer = call.peer >= 0 ? as_int(arguments[call.peer]) : 0;
  if (peer == no_process_ || (peer < 0 && call.role == Role::collective)) return 0;
  const bool is_in_place = payload.buffer >= 0 && arguments[payload.buffer] == in_place_;
  if (is_in_place && payload.other_count < 0) return 0;
  // Without elements the type may be a null handle, of which MPI would complain.
  if (payload.rule == Payload::Rule::status && as_int(arguments[1]) == 0) return 0;
  const Word type = arguments[is_in_place ? payload.other_type : payload.type];
  const std::int64_t count =
      count_of(call, is_in_place ? payload.other_count : payload.count, type, arguments);
  std::int64_t size = 0;
  if (count <= 0 || type_size_(type, &size) != 0 || size < 0) return 0;
  return static_cast<std::uint64_t>(count) * static_cast<std::uint64_t>(size);
}

int Library::in_world(Word communicator, int rank) const {
  Word own = 0;
  Word world = 0;
  int translated = -1;
  (is_between_groups(communicator) ? remote_group_ : group_)(communicator, &own);
  group_(world_, &world);
  translate_(own, 1, &rank, world, &translated);
  free_group_(&own);
  free_group_(&world);
  return translated;
}

int Library::destination(const Call& call, const Arguments& arguments) {
  constexpr std::size_t kMostRanks = 1U << 16U;
  if ((call.role != Role::send && call.role != Role::exchange) || call.peer < 0) return -1;
  const Word communicator = arguments[call.communicator] & handle_mask_;
  int rank = as_int(arguments[call.peer]);
  if (rank >= 0 && communicator != world_) {
    const std::lock_guard lock(ranks_lock_);
    if (ranks_.size() == kMostRanks) ranks_.clear();
    const auto [known, is_new] = ranks_.try_emplace({communicator, rank});
    if (is_new) known->second = in_world(communicator, rank);
    rank = known->second;
  }
  return rank;
}

void Library::forget_communicators() {
  const std::lock_guard lock(ranks_lock_);
  ranks_.clear();
}

}  // namespace kp::mpi
