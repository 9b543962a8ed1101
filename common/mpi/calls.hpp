// The MPI calls that are measured, written once for the preloaded library, the tool and `kp`.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace kp::mpi {

enum class Role : std::uint8_t {
  send,
  receive,
  exchange,    ///< Sends and receives.
  completion,  ///< Waits for requests or for a message.
  poll,
  collective,
  one_sided,
  io,
};

/// Where among its arguments a call says how much it moves. -1 is for none.
struct Payload {
  enum class Rule : std::uint8_t { none, count, status, count_for_each_rank, counts };

  Rule rule = Rule::none;
  std::int8_t count = -1;  ///< Or the array of counts, or the status.
  std::int8_t type = -1;
  std::int8_t communicator = -1;
  /// If this buffer is MPI_IN_PLACE, the other count and type apply instead.
  std::int8_t buffer = -1;
  std::int8_t other_count = -1;
  std::int8_t other_type = -1;

  constexpr Payload or_in_place(int of_buffer, int then_count = -1, int then_type = -1) const {
    Payload both = *this;
    both.buffer = static_cast<std::int8_t>(of_buffer);
    both.other_count = static_cast<std::int8_t>(then_count);
    both.other_type = static_cast<std::int8_t>(then_type);
    return both;
  }
};

constexpr Payload payload(Payload::Rule rule, int count, int type, int communicator = -1) {
  return {rule, static_cast<std::int8_t>(count), static_cast<std::int8_t>(type),
          static_cast<std::int8_t>(communicator)};
}
inline constexpr Payload kNothing{};
constexpr Payload sized(int count, int type) { return payload(Payload::Rule::count, count, type); }
constexpr Payload received(int status, int type) {
  return payload(Payload::Rule::status, status, type);
}
constexpr Payload to_each(int count, int type, int communicator) {
  return payload(Payload::Rule::count_for_each_rank, count, type, communicator);
}
constexpr Payload summed(int counts, int type, int communicator) {
  return payload(Payload::Rule::counts, counts, type, communicator);
}

struct Call {
  const char* name;
  Role role;
  Payload payload;
  std::int8_t peer;  ///< The argument with the destination, source or root; and its communicator.
  std::int8_t communicator;
};

}  // namespace kp::mpi

// X(name after `MPI_`, role, payload, peer, communicator).
// clang-format off
#define KP_MPI_COLLECTIVE(X, blocking, immediate, payload, root) \
  X(blocking, collective, payload, root, -1) X(immediate, collective, payload, root, -1)

#define KP_MPI_CALLS(X) \
  X(Send, send, sized(1, 2), 3, 5) X(Isend, send, sized(1, 2), 3, 5) \
  X(Ssend, send, sized(1, 2), 3, 5) X(Issend, send, sized(1, 2), 3, 5) \
  X(Bsend, send, sized(1, 2), 3, 5) X(Ibsend, send, sized(1, 2), 3, 5) \
  X(Rsend, send, sized(1, 2), 3, 5) X(Irsend, send, sized(1, 2), 3, 5) \
  X(Recv, receive, received(6, 2), 3, 5) X(Irecv, receive, sized(1, 2), 3, 5) \
  X(Mrecv, receive, received(4, 2), -1, -1) X(Imrecv, receive, sized(1, 2), -1, -1) \
  X(Sendrecv, exchange, sized(1, 2), 3, 10) X(Sendrecv_replace, exchange, sized(1, 2), 3, 7) \
  X(Start, exchange, kNothing, -1, -1) X(Startall, exchange, kNothing, -1, -1) \
  X(Wait, completion, kNothing, -1, -1) X(Waitall, completion, kNothing, -1, -1) \
  X(Waitany, completion, kNothing, -1, -1) X(Waitsome, completion, kNothing, -1, -1) \
  X(Probe, completion, kNothing, 0, 2) X(Mprobe, completion, kNothing, 0, 2) \
  X(Test, poll, kNothing, -1, -1) X(Testall, poll, kNothing, -1, -1) \
  X(Testany, poll, kNothing, -1, -1) X(Testsome, poll, kNothing, -1, -1) \
  X(Iprobe, poll, kNothing, -1, -1) X(Improbe, poll, kNothing, -1, -1) \
  X(Win_test, poll, kNothing, -1, -1) \
  KP_MPI_COLLECTIVE(X, Barrier, Ibarrier, kNothing, -1) \
  KP_MPI_COLLECTIVE(X, Bcast, Ibcast, sized(1, 2), 3) \
  KP_MPI_COLLECTIVE(X, Reduce, Ireduce, sized(2, 3), 5) \
  KP_MPI_COLLECTIVE(X, Allreduce, Iallreduce, sized(2, 3), -1) \
  KP_MPI_COLLECTIVE(X, Scan, Iscan, sized(2, 3), -1) \
  KP_MPI_COLLECTIVE(X, Exscan, Iexscan, sized(2, 3), -1) \
  KP_MPI_COLLECTIVE(X, Reduce_scatter, Ireduce_scatter, summed(2, 3, 5), -1) \
  KP_MPI_COLLECTIVE(X, Reduce_scatter_block, Ireduce_scatter_block, to_each(2, 3, 5), -1) \
  KP_MPI_COLLECTIVE(X, Gather, Igather, sized(1, 2).or_in_place(0, 4, 5), 6) \
  KP_MPI_COLLECTIVE(X, Gatherv, Igatherv, sized(1, 2).or_in_place(0), 7) \
  KP_MPI_COLLECTIVE(X, Scatter, Iscatter, sized(4, 5).or_in_place(3, 1, 2), 6) \
  KP_MPI_COLLECTIVE(X, Scatterv, Iscatterv, sized(5, 6).or_in_place(4), 7) \
  KP_MPI_COLLECTIVE(X, Allgather, Iallgather, sized(1, 2).or_in_place(0, 4, 5), -1) \
  KP_MPI_COLLECTIVE(X, Allgatherv, Iallgatherv, sized(1, 2).or_in_place(0), -1) \
  KP_MPI_COLLECTIVE(X, Alltoall, Ialltoall, to_each(1, 2, 6).or_in_place(0, 4, 5), -1) \
  KP_MPI_COLLECTIVE(X, Alltoallv, Ialltoallv, summed(1, 3, 8).or_in_place(0, 5, 7), -1) \
  KP_MPI_COLLECTIVE(X, Alltoallw, Ialltoallw, kNothing, -1) \
  KP_MPI_COLLECTIVE(X, Neighbor_allgather, Ineighbor_allgather, sized(1, 2), -1) \
  KP_MPI_COLLECTIVE(X, Neighbor_allgatherv, Ineighbor_allgatherv, sized(1, 2), -1) \
  KP_MPI_COLLECTIVE(X, Neighbor_alltoall, Ineighbor_alltoall, kNothing, -1) \
  KP_MPI_COLLECTIVE(X, Neighbor_alltoallv, Ineighbor_alltoallv, kNothing, -1) \
  KP_MPI_COLLECTIVE(X, Neighbor_alltoallw, Ineighbor_alltoallw, kNothing, -1) \
  X(Comm_dup, collective, kNothing, -1, -1) X(Comm_create, collective, kNothing, -1, -1) \
  X(Comm_split, collective, kNothing, -1, -1) X(Comm_split_type, collective, kNothing, -1, -1) \
  X(Cart_create, collective, kNothing, -1, -1) \
  X(Comm_free, collective, kNothing, -1, -1) X(Comm_disconnect, collective, kNothing, -1, -1) \
  X(Win_create, collective, kNothing, -1, -1) X(Win_allocate, collective, kNothing, -1, -1) \
  X(Win_free, collective, kNothing, -1, -1) X(Win_fence, collective, kNothing, -1, -1) \
  X(Win_start, one_sided, kNothing, -1, -1) X(Win_complete, one_sided, kNothing, -1, -1) \
  X(Win_post, one_sided, kNothing, -1, -1) X(Win_wait, one_sided, kNothing, -1, -1) \
  X(Win_lock, one_sided, kNothing, -1, -1) X(Win_unlock, one_sided, kNothing, -1, -1) \
  X(Win_lock_all, one_sided, kNothing, -1, -1) X(Win_unlock_all, one_sided, kNothing, -1, -1) \
  X(Win_flush, one_sided, kNothing, -1, -1) X(Win_flush_all, one_sided, kNothing, -1, -1) \
  X(Win_flush_local, one_sided, kNothing, -1, -1) X(Win_sync, one_sided, kNothing, -1, -1) \
  X(Win_flush_local_all, one_sided, kNothing, -1, -1) \
  X(Put, one_sided, sized(1, 2), 3, -1) X(Get, one_sided, sized(1, 2), 3, -1) \
  X(Accumulate, one_sided, sized(1, 2), 3, -1) \
  X(File_open, io, kNothing, -1, -1) X(File_close, io, kNothing, -1, -1) \
  X(File_sync, io, kNothing, -1, -1) X(File_set_view, io, kNothing, -1, -1) \
  X(File_read, io, sized(2, 3), -1, -1) X(File_write, io, sized(2, 3), -1, -1) \
  X(File_iread, io, sized(2, 3), -1, -1) X(File_iwrite, io, sized(2, 3), -1, -1) \
  X(File_read_all, io, sized(2, 3), -1, -1) X(File_write_all, io, sized(2, 3), -1, -1) \
  X(File_read_shared, io, sized(2, 3), -1, -1) X(File_write_shared, io, sized(2, 3), -1, -1) \
  X(File_read_ordered, io, sized(2, 3), -1, -1) X(File_write_ordered, io, sized(2, 3), -1, -1) \
  X(File_read_at, io, sized(3, 4), -1, -1) X(File_write_at, io, sized(3, 4), -1, -1) \
  X(File_iread_at, io, sized(3, 4), -1, -1) X(File_iwrite_at, io, sized(3, 4), -1, -1) \
  X(File_read_at_all, io, sized(3, 4), -1, -1) X(File_write_at_all, io, sized(3, 4), -1, -1)
// clang-format on

namespace kp::mpi {

// NOLINTBEGIN(bugprone-macro-parentheses): these are names, not expressions.
#define KP_MPI_NUMBER(name, role, payload, peer, communicator) name,
enum class Number : std::uint16_t { KP_MPI_CALLS(KP_MPI_NUMBER) count };

#define KP_MPI_ROW(name, role, payload, peer, communicator) \
  Call{"MPI_" #name, Role::role, payload, peer, communicator},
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
  /// False where the calls cannot reach it, as when MPI is linked statically.
  virtual bool sees_calls() const = 0;
};

}  // namespace kp::mpi
