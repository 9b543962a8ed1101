// Every call of MPI 4.1 that can block or move data, in the words of calls.hpp:
// X(name after `MPI_`, role, number of arguments, payload, peer, communicator).
#pragma once

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)
#define KP_MPI_PLAIN(X, name, role, arity) X(name, role, arity, kNothing, -1, -1)
#define KP_MPI_AND_LARGE(X, name, ...) X(name, __VA_ARGS__) X(name##_c, __VA_ARGS__)

#define KP_MPI_SENDS(X, blocking, immediate) \
  KP_MPI_AND_LARGE(X, blocking, send, 6, sized(1, 2), 3, 5) \
  KP_MPI_AND_LARGE(X, immediate, send, 7, sized(1, 2), 3, 5) \
  KP_MPI_AND_LARGE(X, blocking##_init, send, 7, sized(1, 2), 3, 5)

// The communicator is the blocking form's last argument.
#define KP_MPI_COLLECTIVE(X, blocking, immediate, arity, payload, root) \
  KP_MPI_AND_LARGE(X, blocking, collective, arity, payload, root, arity - 1) \
  KP_MPI_AND_LARGE(X, immediate, collective, arity + 1, payload, root, arity - 1) \
  KP_MPI_AND_LARGE(X, blocking##_init, collective, arity + 2, payload, root, arity - 1)
#define KP_MPI_NEIGHBOURS(X, name, arity, payload) \
  KP_MPI_COLLECTIVE(X, Neighbor_##name, Ineighbor_##name, arity, payload.among(Partners::neighbours), -1)

// `count` is the place of the count, which the type and then a status or a request follow.
#define KP_MPI_FILE(X, read, write, count, arrival) \
  KP_MPI_AND_LARGE(X, File_##read, io, count + 3, arrival, -1, -1) \
  KP_MPI_AND_LARGE(X, File_##write, io, count + 3, sized(count, count + 1), -1, -1)
#define KP_MPI_FILE_IN_HALVES(X, kind, count) \
  KP_MPI_AND_LARGE(X, File_read_##kind##_begin, io, count + 2, kNothing, -1, -1) \
  KP_MPI_AND_LARGE(X, File_write_##kind##_begin, io, count + 2, sized(count, count + 1), -1, -1) \
  X(File_read_##kind##_end, io, 3, kByStatus, -1, -1) KP_MPI_PLAIN(X, File_write_##kind##_end, io, 3)

#define KP_MPI_POINT_TO_POINT(X) \
  KP_MPI_SENDS(X, Send, Isend) KP_MPI_SENDS(X, Ssend, Issend) \
  KP_MPI_SENDS(X, Bsend, Ibsend) KP_MPI_SENDS(X, Rsend, Irsend) \
  KP_MPI_AND_LARGE(X, Recv, receive, 7, kByStatus, 3, 5) \
  KP_MPI_AND_LARGE(X, Irecv, receive, 7, kByRequest, 3, 5) \
  KP_MPI_AND_LARGE(X, Recv_init, receive, 7, kNothing, 3, 5) \
  KP_MPI_AND_LARGE(X, Mrecv, receive, 5, kByStatus, -1, -1) \
  KP_MPI_AND_LARGE(X, Imrecv, receive, 5, kByRequest, -1, -1) \
  KP_MPI_AND_LARGE(X, Sendrecv, exchange, 12, sized(1, 2), 3, 10) \
  KP_MPI_AND_LARGE(X, Isendrecv, exchange, 12, sized(1, 2), 3, 10) \
  KP_MPI_AND_LARGE(X, Sendrecv_replace, exchange, 9, sized(1, 2), 3, 7) \
  KP_MPI_AND_LARGE(X, Isendrecv_replace, exchange, 9, sized(1, 2), 3, 7) \
  X(Psend_init, send, 9, kPartitions, 4, 6) X(Precv_init, receive, 9, kNothing, 4, 6) \
  KP_MPI_PLAIN(X, Pready, prepare, 2) KP_MPI_PLAIN(X, Pready_range, prepare, 3) \
  KP_MPI_PLAIN(X, Pready_list, prepare, 3) KP_MPI_PLAIN(X, Parrived, poll, 3) \
  KP_MPI_PLAIN(X, Start, start, 1) KP_MPI_PLAIN(X, Startall, start, 2) \
  KP_MPI_PLAIN(X, Wait, completion, 2) KP_MPI_PLAIN(X, Waitall, completion, 3) \
  KP_MPI_PLAIN(X, Waitany, completion, 4) KP_MPI_PLAIN(X, Waitsome, completion, 5) \
  KP_MPI_PLAIN(X, Test, poll, 3) KP_MPI_PLAIN(X, Testall, poll, 4) \
  KP_MPI_PLAIN(X, Testany, poll, 5) KP_MPI_PLAIN(X, Testsome, poll, 5) \
  KP_MPI_PLAIN(X, Request_get_status, poll, 3) KP_MPI_PLAIN(X, Request_get_status_all, poll, 4) \
  KP_MPI_PLAIN(X, Request_get_status_any, poll, 5) KP_MPI_PLAIN(X, Request_get_status_some, poll, 5) \
  X(Probe, completion, 4, kNothing, 0, 2) X(Mprobe, completion, 5, kNothing, 0, 2) \
  KP_MPI_PLAIN(X, Iprobe, poll, 5) KP_MPI_PLAIN(X, Improbe, poll, 6) \
  KP_MPI_AND_LARGE(X, Buffer_detach, completion, 2, kNothing, -1, -1) \
  KP_MPI_AND_LARGE(X, Comm_detach_buffer, completion, 3, kNothing, -1, -1) \
  KP_MPI_AND_LARGE(X, Session_detach_buffer, completion, 3, kNothing, -1, -1) \
  KP_MPI_PLAIN(X, Buffer_flush, completion, 0) KP_MPI_PLAIN(X, Comm_flush_buffer, completion, 1) \
  KP_MPI_PLAIN(X, Session_flush_buffer, completion, 1)

#define KP_MPI_COLLECTIVES(X) \
  KP_MPI_PLAIN(X, Barrier, collective, 1) KP_MPI_PLAIN(X, Ibarrier, collective, 2) \
  KP_MPI_PLAIN(X, Barrier_init, collective, 3) \
  KP_MPI_COLLECTIVE(X, Bcast, Ibcast, 5, sized(1, 2), 3) \
  KP_MPI_COLLECTIVE(X, Reduce, Ireduce, 7, sized(2, 3), 5) \
  KP_MPI_COLLECTIVE(X, Allreduce, Iallreduce, 6, sized(2, 3), -1) \
  KP_MPI_COLLECTIVE(X, Scan, Iscan, 6, sized(2, 3), -1) \
  KP_MPI_COLLECTIVE(X, Exscan, Iexscan, 6, sized(2, 3), -1) \
  KP_MPI_COLLECTIVE(X, Reduce_scatter, Ireduce_scatter, 6, summed(2, 3).among(Partners::own_group), -1) \
  KP_MPI_COLLECTIVE(X, Reduce_scatter_block, Ireduce_scatter_block, 6, to_each(2, 3).among(Partners::own_group), -1) \
  KP_MPI_COLLECTIVE(X, Gather, Igather, 8, sized(1, 2).or_in_place(0, sized(4, 5)), 6) \
  KP_MPI_COLLECTIVE(X, Gatherv, Igatherv, 9, sized(1, 2).or_in_place(0, own(4, 6)), 7) \
  KP_MPI_COLLECTIVE(X, Scatter, Iscatter, 8, sized(4, 5).or_in_place(3, sized(1, 2)), 6) \
  KP_MPI_COLLECTIVE(X, Scatterv, Iscatterv, 9, sized(5, 6).or_in_place(4, own(1, 3)), 7) \
  KP_MPI_COLLECTIVE(X, Allgather, Iallgather, 7, sized(1, 2).or_in_place(0, sized(4, 5)), -1) \
  KP_MPI_COLLECTIVE(X, Allgatherv, Iallgatherv, 8, sized(1, 2).or_in_place(0, own(4, 6)), -1) \
  KP_MPI_COLLECTIVE(X, Alltoall, Ialltoall, 7, to_each(1, 2).or_in_place(0, to_each(4, 5)), -1) \
  KP_MPI_COLLECTIVE(X, Alltoallv, Ialltoallv, 9, summed(1, 3).or_in_place(0, summed(5, 7)), -1) \
  KP_MPI_COLLECTIVE(X, Alltoallw, Ialltoallw, 9, mixed(1, 3).or_in_place(0, mixed(5, 7)), -1) \
  KP_MPI_NEIGHBOURS(X, allgather, 7, sized(1, 2)) KP_MPI_NEIGHBOURS(X, allgatherv, 8, sized(1, 2)) \
  KP_MPI_NEIGHBOURS(X, alltoall, 7, to_each(1, 2)) KP_MPI_NEIGHBOURS(X, alltoallv, 9, summed(1, 3)) \
  KP_MPI_NEIGHBOURS(X, alltoallw, 9, mixed(1, 3))

#define KP_MPI_COMMUNICATORS(X) \
  KP_MPI_PLAIN(X, Comm_dup, collective, 2) KP_MPI_PLAIN(X, Comm_dup_with_info, collective, 3) \
  KP_MPI_PLAIN(X, Comm_idup, collective, 3) KP_MPI_PLAIN(X, Comm_idup_with_info, collective, 4) \
  KP_MPI_PLAIN(X, Comm_create, collective, 3) KP_MPI_PLAIN(X, Comm_create_group, collective, 4) \
  KP_MPI_PLAIN(X, Comm_create_from_group, collective, 5) KP_MPI_PLAIN(X, Comm_set_info, collective, 2) \
  KP_MPI_PLAIN(X, Comm_split, collective, 4) KP_MPI_PLAIN(X, Comm_split_type, collective, 5) \
  KP_MPI_PLAIN(X, Intercomm_create, collective, 6) KP_MPI_PLAIN(X, Intercomm_merge, collective, 3) \
  KP_MPI_PLAIN(X, Intercomm_create_from_groups, collective, 8) \
  KP_MPI_PLAIN(X, Cart_create, collective, 6) KP_MPI_PLAIN(X, Cart_sub, collective, 3) \
  KP_MPI_PLAIN(X, Graph_create, collective, 6) KP_MPI_PLAIN(X, Dist_graph_create, collective, 9) \
  KP_MPI_PLAIN(X, Dist_graph_create_adjacent, collective, 10) \
  KP_MPI_PLAIN(X, Comm_spawn, collective, 8) KP_MPI_PLAIN(X, Comm_spawn_multiple, collective, 9) \
  KP_MPI_PLAIN(X, Comm_accept, collective, 5) KP_MPI_PLAIN(X, Comm_connect, collective, 5) \
  KP_MPI_PLAIN(X, Comm_join, collective, 2) KP_MPI_PLAIN(X, Lookup_name, completion, 3) \
  KP_MPI_PLAIN(X, Publish_name, completion, 3) KP_MPI_PLAIN(X, Unpublish_name, completion, 3) \
  KP_MPI_PLAIN(X, Comm_free, collective, 1) KP_MPI_PLAIN(X, Comm_disconnect, collective, 1)

// With MPI_NO_OP, the origin of a `Get_accumulate` means nothing, so its target counts.
#define KP_MPI_WINDOWS(X) \
  KP_MPI_AND_LARGE(X, Win_create, collective, 6, kNothing, -1, -1) \
  KP_MPI_AND_LARGE(X, Win_allocate, collective, 6, kNothing, -1, -1) \
  KP_MPI_AND_LARGE(X, Win_allocate_shared, collective, 6, kNothing, -1, -1) \
  KP_MPI_PLAIN(X, Win_create_dynamic, collective, 3) KP_MPI_PLAIN(X, Win_set_info, collective, 2) \
  KP_MPI_PLAIN(X, Win_free, collective, 1) KP_MPI_PLAIN(X, Win_fence, collective, 2) \
  KP_MPI_PLAIN(X, Win_start, one_sided, 3) KP_MPI_PLAIN(X, Win_complete, one_sided, 1) \
  KP_MPI_PLAIN(X, Win_post, one_sided, 3) KP_MPI_PLAIN(X, Win_wait, one_sided, 1) \
  KP_MPI_PLAIN(X, Win_lock, one_sided, 4) KP_MPI_PLAIN(X, Win_unlock, one_sided, 2) \
  KP_MPI_PLAIN(X, Win_lock_all, one_sided, 2) KP_MPI_PLAIN(X, Win_unlock_all, one_sided, 1) \
  KP_MPI_PLAIN(X, Win_flush, one_sided, 2) KP_MPI_PLAIN(X, Win_flush_all, one_sided, 1) \
  KP_MPI_PLAIN(X, Win_flush_local, one_sided, 2) KP_MPI_PLAIN(X, Win_flush_local_all, one_sided, 1) \
  KP_MPI_PLAIN(X, Win_sync, one_sided, 1) KP_MPI_PLAIN(X, Win_test, poll, 2) \
  KP_MPI_AND_LARGE(X, Put, one_sided, 8, sized(1, 2), 3, -1) \
  KP_MPI_AND_LARGE(X, Rput, one_sided, 9, sized(1, 2), 3, -1) \
  KP_MPI_AND_LARGE(X, Get, one_sided, 8, sized(5, 6), 3, -1) \
  KP_MPI_AND_LARGE(X, Rget, one_sided, 9, sized(5, 6), 3, -1) \
  KP_MPI_AND_LARGE(X, Accumulate, one_sided, 9, sized(1, 2), 3, -1) \
  KP_MPI_AND_LARGE(X, Raccumulate, one_sided, 10, sized(1, 2), 3, -1) \
  KP_MPI_AND_LARGE(X, Get_accumulate, one_sided, 12, sized(8, 9), 6, -1) \
  KP_MPI_AND_LARGE(X, Rget_accumulate, one_sided, 13, sized(8, 9), 6, -1) \
  X(Fetch_and_op, one_sided, 7, one_of(2), 3, -1) X(Compare_and_swap, one_sided, 7, one_of(3), 4, -1)

#define KP_MPI_FILES(X) \
  KP_MPI_PLAIN(X, File_open, io, 5) KP_MPI_PLAIN(X, File_close, io, 1) KP_MPI_PLAIN(X, File_delete, io, 2) \
  KP_MPI_PLAIN(X, File_sync, io, 1) KP_MPI_PLAIN(X, File_set_view, io, 6) \
  KP_MPI_PLAIN(X, File_set_size, io, 2) KP_MPI_PLAIN(X, File_get_size, io, 2) \
  KP_MPI_PLAIN(X, File_preallocate, io, 2) KP_MPI_PLAIN(X, File_set_info, io, 2) \
  KP_MPI_PLAIN(X, File_set_atomicity, io, 2) KP_MPI_PLAIN(X, File_seek, io, 3) \
  KP_MPI_PLAIN(X, File_seek_shared, io, 3) KP_MPI_PLAIN(X, File_get_position_shared, io, 2) \
  KP_MPI_FILE(X, read, write, 2, kByStatus) KP_MPI_FILE(X, iread, iwrite, 2, kByRequest) \
  KP_MPI_FILE(X, read_all, write_all, 2, kByStatus) KP_MPI_FILE(X, iread_all, iwrite_all, 2, kByRequest) \
  KP_MPI_FILE(X, read_shared, write_shared, 2, kByStatus) KP_MPI_FILE(X, iread_shared, iwrite_shared, 2, kByRequest) \
  KP_MPI_FILE(X, read_at, write_at, 3, kByStatus) KP_MPI_FILE(X, iread_at, iwrite_at, 3, kByRequest) \
  KP_MPI_FILE(X, read_at_all, write_at_all, 3, kByStatus) KP_MPI_FILE(X, iread_at_all, iwrite_at_all, 3, kByRequest) \
  KP_MPI_FILE(X, read_ordered, write_ordered, 2, kByStatus) \
  KP_MPI_FILE_IN_HALVES(X, all, 2) KP_MPI_FILE_IN_HALVES(X, at_all, 3) KP_MPI_FILE_IN_HALVES(X, ordered, 2)

// From `Session_finalize` on, the preloaded library has work of its own.
#define KP_MPI_CALLS(X) \
  KP_MPI_POINT_TO_POINT(X) KP_MPI_COLLECTIVES(X) KP_MPI_COMMUNICATORS(X) KP_MPI_WINDOWS(X) KP_MPI_FILES(X) \
  KP_MPI_PLAIN(X, Request_free, bookkeeping, 1) \
  KP_MPI_PLAIN(X, Session_finalize, collective, 1) KP_MPI_PLAIN(X, Session_init, bookkeeping, 3) KP_MPI_PLAIN(X, Abort, abort, 2) \
  KP_MPI_PLAIN(X, Comm_create_errhandler, bookkeeping, 2) KP_MPI_PLAIN(X, Win_create_errhandler, bookkeeping, 2) \
  KP_MPI_PLAIN(X, File_create_errhandler, bookkeeping, 2) KP_MPI_PLAIN(X, Session_create_errhandler, bookkeeping, 2)
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on
