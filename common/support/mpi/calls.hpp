// The MPI calls that are wrapped, written once for the preloaded library, the tool and `kp`.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "runtime/base/measure.hpp"
#include "support/mpi/call_list.hpp"

namespace kp::mpi {

enum class Role : std::uint8_t {
  send,
  receive,
  exchange,    ///< Sends and receives.
  start,       ///< Starts persistent requests, each of which may be a message.
  prepare,     ///< Makes a persistent request, or marks a part of one as ready.
  completion,  ///< Waits for requests or for a message.
  poll,
  collective,
  one_sided,
  io,
  abort,
  bookkeeping,  ///< Wrapped for what it tells us, and gets no frame.
};

/// Where among its arguments a call says how much it moves. -1 is for none.
struct Size {
  enum class Rule : std::uint8_t {
    none,
    one,               ///< One element.
    count,             ///< One count.
    partitions,        ///< The number of partitions, and after it the count of each.
    own_count,         ///< The rank's own entry in an array of counts.
    count_for_each,    ///< One count for each partner.
    counts,            ///< An array of counts, one for each partner.
    counts_and_types,  ///< The same, with an array of types.
    status,            ///< What arrived, by the status that is the last argument.
    later,             ///< What will arrive, by the status of the request.
  };

  Rule rule = Rule::none;
  std::int8_t count = -1;
  std::int8_t type = -1;
};

/// Whom a collective has counts for. The others are the remote group, if there is one.
enum class Partners : std::uint8_t { others, own_group, neighbours };

struct Payload {
  Size size;
  Partners partners = Partners::others;
  /// If this buffer is MPI_IN_PLACE, the other size applies instead.
  std::int8_t buffer = -1;
  Size in_place = {};

  constexpr Payload or_in_place(int of_buffer, const Payload& then) const {
    return {size, partners, static_cast<std::int8_t>(of_buffer), then.size};
  }
  constexpr Payload among(Partners them) const { return {size, them, buffer, in_place}; }
};

constexpr Payload payload(Size::Rule rule, int count, int type) {
  return {{rule, static_cast<std::int8_t>(count), static_cast<std::int8_t>(type)}};
}
inline constexpr Payload kNothing{};
inline constexpr Payload kByStatus = payload(Size::Rule::status, -1, -1);
inline constexpr Payload kByRequest = payload(Size::Rule::later, -1, -1);
inline constexpr Payload kPartitions = payload(Size::Rule::partitions, 1, 3);
constexpr Payload one_of(int type) { return payload(Size::Rule::one, -1, type); }
constexpr Payload sized(int count, int type) { return payload(Size::Rule::count, count, type); }
constexpr Payload own(int counts, int type) { return payload(Size::Rule::own_count, counts, type); }
constexpr Payload to_each(int count, int type) {
  return payload(Size::Rule::count_for_each, count, type);
}
constexpr Payload summed(int counts, int type) { return payload(Size::Rule::counts, counts, type); }
constexpr Payload mixed(int counts, int types) {
  return payload(Size::Rule::counts_and_types, counts, types);
}

struct Call {
  const char* name;
  Role role;
  Role role_when_started;  ///< Differs for a call that makes a persistent request.
  bool has_large_counts;
  std::int8_t arity;
  Payload payload;
  std::int8_t peer;  ///< The argument with the destination, source or root; and its communicator.
  std::int8_t communicator;

  constexpr bool is_persistent() const { return role != role_when_started; }
  /// Polls and waits come as often as timing has it, and each receive is some rank's send.
  constexpr bool is_a_message() const {
    return sends_to_a_peer() || role == Role::collective || role == Role::one_sided;
  }
  constexpr bool sends_to_a_peer() const {
    return role == Role::send || role == Role::exchange || role == Role::start;
  }
  constexpr bool has_later_size() const { return payload.size.rule == Size::Rule::later; }
  /// Whether it moves data itself, so that bytes which were not counted are unknown.
  constexpr bool moves_data() const {
    return role == Role::start || (payload.size.rule != Size::Rule::none && !is_persistent());
  }
};

constexpr Call call_of(std::string_view name, Role role, int arity, Payload payload, int peer,
                       int communicator) {
  const bool is_persistent =
      role != Role::bookkeeping && name.find("_init") != std::string_view::npos;
  return {name.data(),
          is_persistent ? Role::prepare : role,
          role,
          name[name.size() - 2] == '_' && name.back() == 'c',
          static_cast<std::int8_t>(arity),
          payload,
          static_cast<std::int8_t>(peer),
          static_cast<std::int8_t>(communicator)};
}

// NOLINTBEGIN(bugprone-macro-parentheses): these are names, not expressions.
#define KP_MPI_NUMBER(name, ...) name,
enum class Number : std::uint16_t { KP_MPI_CALLS(KP_MPI_NUMBER) count };

#define KP_MPI_ROW(name, role, ...) call_of("MPI_" #name, Role::role, __VA_ARGS__),
inline constexpr std::array<Call, static_cast<std::size_t>(Number::count)> kTable{
    {KP_MPI_CALLS(KP_MPI_ROW)}};
// NOLINTEND(bugprone-macro-parentheses)

/// Null for a name that is not in the table.
constexpr const Call* call_named(std::string_view name) {
  for (const Call& call : kTable) {
    if (name == call.name) return &call;
  }
  return nullptr;
}

/// Offered by the tool that opens a frame for each of these calls.
class Source {
 public:
  static constexpr std::string_view kName = "mpi-source/1";

  virtual ~Source() = default;
  /// Unknown where the calls cannot reach it.
  virtual Coverage coverage() const = 0;
};

}  // namespace kp::mpi
