#include <string>

#include "call_arguments.hpp"
#include "runtime/base/text.hpp"

namespace kp::mpi {
namespace {

/// The arguments that hold a call's two buffers; -1 for none.
struct BufferPlaces {
  int sent = -1;
  int received = -1;
};

BufferPlaces places_of_buffers(const Call& call) {
  const std::string name = lower_case(call.name);
  const auto has = [&](std::string_view part) { return contains(name, part); };
  if (call.is_persistent()) return {};
  if (call.role == Role::collective) {
    if (has("bcast")) return {0, 0};
    if (has("reduce") || has("scan")) return {0, 1};
    if (has("scatterv") || has("alltoallv") || has("alltoallw")) return {0, 4};
    return has("gather") || has("scatter") || has("alltoall") ? BufferPlaces{0, 3} : BufferPlaces{};
  }
  if (call.role == Role::io) {
    if (!(has("read") || has("write")) || has("_end")) return {};
    const int place = has("_at") ? 2 : 1;
    return has("read") ? BufferPlaces{-1, place} : BufferPlaces{place, -1};
  }
  if (call.payload.size.rule == Size::Rule::none) return {};
  if (call.role == Role::exchange) return {0, has("replace") ? 0 : 5};
  if (has("get_accumulate")) return {0, 3};
  if (has("fetch_and_op")) return {0, 1};
  if (has("compare_and_swap")) return {0, 2};
  return call.role == Role::receive || has("get") ? BufferPlaces{-1, 0} : BufferPlaces{0, -1};
}

}  // namespace

Buffers buffers_of(const Call& call, const Arguments& arguments, const Constants& constants) {
  const BufferPlaces places = places_of_buffers(call);
  const auto buffer_at = [&](int place, int peer) -> Word {
    if (place < 0 || arguments[place] == constants.in_place) return 0;
    if (call.role == Role::collective) return arguments[place];
    if (peer >= 0 && as_int(arguments[peer]) == constants.no_process) return 0;
    if (call.payload.size.rule == Size::Rule::one) return arguments[place];
    const Word count = arguments[place + 1];
    return (call.has_large_counts ? count == 0 : as_int(count) == 0) ? 0 : arguments[place];
  };
  const int source = call.role != Role::exchange ? call.peer : places.received == 0 ? 5 : 8;
  return {buffer_at(places.sent, call.peer), buffer_at(places.received, source),
          call.role == Role::start || starts_with(call.name, "MPI_Win_")};
}

}  // namespace kp::mpi
