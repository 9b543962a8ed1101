#include "call_arguments.hpp"

#include "runtime/base/text.hpp"

namespace kp::mpi {
namespace {

std::int64_t count_in(const Call& call, Word argument) {
  return call.has_large_counts ? static_cast<std::int64_t>(argument) : as_int(argument);
}

std::int64_t count_at(const Call& call, Word array, int index) {
  return call.has_large_counts ? as_pointer<std::int64_t>(array)[index]
                               : as_pointer<int>(array)[index];
}

Bytes bytes_for_partners(const Call& call, const Size& size, const Arguments& arguments,
                         const Library& library) {
  const Word communicator = arguments[call.communicator];
  const Word counts = arguments[size.count];
  const Word types = arguments[size.type];
  const bool has_gaps = call.payload.partners == Partners::neighbours;
  const int partners = library.size_of(communicator, call.payload.partners);
  if (size.rule == Size::Rule::count_for_each && !has_gaps)
    return library.bytes_of(partners * count_in(call, counts), types);

  std::int64_t elements = 0;
  std::uint64_t sum = 0;
  for (int i = 0; i < partners; ++i) {
    if (has_gaps && library.is_missing_neighbour(communicator, i)) continue;
    if (size.rule == Size::Rule::counts_and_types) {
      const Bytes part = library.bytes_of(count_at(call, counts, i), library.handle_at(types, i));
      if (!part) return std::nullopt;
      sum += *part;
    } else {
      elements +=
          size.rule == Size::Rule::counts ? count_at(call, counts, i) : count_in(call, counts);
    }
  }
  return size.rule == Size::Rule::counts_and_types ? sum : library.bytes_of(elements, types);
}

/// The arguments that hold a call's two buffers; -1 for none.
struct BufferPlaces {
  int sent = -1;
  int received = -1;
};

BufferPlaces places_of_buffers(const Call& call) {
  const std::string name = lower_case(call.name);
  const auto has = [&](std::string_view part) { return contains(name, part); };
  const Role role = call.role_when_started;
  if (role == Role::receive) return {-1, 0};
  if (role == Role::collective) {
    if (has("bcast")) return {0, 0};
    if (has("reduce") || has("scan")) return {0, 1};
    if (has("scatterv") || has("alltoallv") || has("alltoallw")) return {0, 4};
    return has("gather") || has("scatter") || has("alltoall") ? BufferPlaces{0, 3} : BufferPlaces{};
  }
  if (role == Role::io) {
    if (!(has("read") || has("write")) || has("_end")) return {};
    const int place = has("_at") ? 2 : 1;
    return has("read") ? BufferPlaces{-1, place} : BufferPlaces{place, -1};
  }
  if (call.payload.size.rule == Size::Rule::none) return {};
  if (role == Role::exchange) return {0, has("replace") ? 0 : 5};
  if (has("get_accumulate")) return {0, 3};
  if (has("fetch_and_op")) return {0, 1};
  if (has("compare_and_swap")) return {0, 2};
  return has("get") ? BufferPlaces{-1, 0} : BufferPlaces{0, -1};
}

}  // namespace

Buffers buffers_when_started(const Call& call, const Arguments& arguments,
                             const Constants& constants) {
  const BufferPlaces places = places_of_buffers(call);
  const auto buffer_at = [&](int place, int peer) -> Word {
    if (place < 0 || arguments[place] == constants.in_place) return 0;
    if (call.role_when_started == Role::collective) return arguments[place];
    if (peer >= 0 && as_int(arguments[peer]) == constants.no_process) return 0;
    if (call.payload.size.rule == Size::Rule::one) return arguments[place];
    return count_in(call, arguments[place + 1]) == 0 ? 0 : arguments[place];
  };
  const int source = call.role != Role::exchange ? call.peer : places.received == 0 ? 5 : 8;
  return {buffer_at(places.sent, call.peer), buffer_at(places.received, source),
          call.role == Role::start || starts_with(call.name, "MPI_Win_")};
}

Buffers buffers_of(const Call& call, const Arguments& arguments, const Constants& constants) {
  return call.is_persistent() ? Buffers{} : buffers_when_started(call, arguments, constants);
}

Bytes bytes_of(const Call& call, const Arguments& arguments, const Library& library) {
  const Payload& payload = call.payload;
  if (call.peer >= 0) {
    const int peer = as_int(arguments[call.peer]);
    if (peer == library.constants().no_process) return 0;
    // A root that serves another group has no share of its own, but for what it broadcasts.
    if (peer < 0 && call.role_when_started == Role::collective && call.peer != 3) return 0;
  }
  const bool is_in_place =
      payload.buffer >= 0 && arguments[payload.buffer] == library.constants().in_place;
  const Size& size = is_in_place ? payload.in_place : payload.size;
  const auto of_type = [&](std::int64_t count) {
    return library.bytes_of(count, arguments[size.type]);
  };
  switch (size.rule) {
    case Size::Rule::none:
    case Size::Rule::later:
      return 0;
    case Size::Rule::one:
      return of_type(1);
    case Size::Rule::count:
      return of_type(count_in(call, arguments[size.count]));
    case Size::Rule::partitions:
      return of_type(as_int(arguments[size.count]) *
                     static_cast<std::int64_t>(arguments[size.count + 1]));
    case Size::Rule::own_count:
      return of_type(
          count_at(call, arguments[size.count], library.rank_in(arguments[call.communicator])));
    case Size::Rule::status:
      return library.bytes_that_arrived(arguments[call.arity - 1]);
    default:
      return bytes_for_partners(call, size, arguments, library);
  }
}

}  // namespace kp::mpi
