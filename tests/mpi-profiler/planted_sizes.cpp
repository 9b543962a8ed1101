// Calls whose bytes, peers or counts are not plain from their arguments.
#include <array>
#include <vector>

#include "planted_scenarios.hpp"
#include "support/mpi/calls.hpp"

// The wrappers pass on only as many arguments as the table says.
#if MPI_VERSION >= 5
template <class... Parameters>
constexpr int arity_of(int (* /*function*/)(Parameters...)) {
  return sizeof...(Parameters);
}
#define KP_CHECK_ARITY(name, role, arity, ...) static_assert(arity_of(MPI_##name) == (arity));
KP_MPI_CALLS(KP_CHECK_ARITY)
#endif

namespace planted {
namespace {

std::array<double, 1000> g_out{};
std::array<double, 1000> g_in{};
double* const out = g_out.data();
double* const in = g_in.data();

int other() { return 1 - g_rank; }

void in_place() {
  const std::array counts{10, 30};
  const std::array same{7, 7};
  const std::array places{0, 100};
  const std::array<MPI_Datatype, 2> types{MPI_INT, MPI_INT};
  const bool is_root = g_rank == 0;
  MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, counts.data(), places.data(), MPI_DOUBLE,
                 g_all);
  MPI_Gatherv(is_root ? MPI_IN_PLACE : out, is_root ? 0 : 30, MPI_DOUBLE, in,
              is_root ? counts.data() : nullptr, places.data(), MPI_DOUBLE, 0, g_all);
  MPI_Scatterv(out, is_root ? counts.data() : nullptr, places.data(), MPI_DOUBLE,
               is_root ? MPI_IN_PLACE : in, is_root ? 0 : 30, MPI_DOUBLE, 0, g_all);
  MPI_Alltoallw(MPI_IN_PLACE, nullptr, nullptr, nullptr, in, same.data(), places.data(),
                types.data(), g_all);
}

void part_of_a_type() {
  MPI_Datatype hundred = MPI_DATATYPE_NULL;
  MPI_Type_vector(100, 1, 2, MPI_DOUBLE, &hundred);
  MPI_Type_commit(&hundred);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend(out, 150, MPI_DOUBLE, other(), 0, g_all, &request);
  MPI_Recv(in, 2, hundred, other(), 0, g_all, MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Type_free(&hundred);
}

/// Twenty receives with room for 50 numbers get 1 to 20, which is 1,680 bytes in all.
template <class Complete>
void receive(const char* name, Complete complete) {
  std::vector<MPI_Request> requests(20);
  region(name, [&] {
    for (int i = 0; i < 20; ++i)
      MPI_Irecv(in + 50 * i, 50, MPI_DOUBLE, other(), i, g_all, &requests[i]);
  });
  for (int i = 20; i-- > 0;) MPI_Send(out, i + 1, MPI_DOUBLE, other(), i, g_all);
  for (int left = 20; left > 0;) left -= complete(requests.data());
}

void receives() {
  std::array<int, 20> indices{};
  std::array<MPI_Status, 20> statuses{};
  int done = 0;
  receive("all", [](MPI_Request* it) { return MPI_Waitall(20, it, MPI_STATUSES_IGNORE) + 20; });
  receive("any", [&](MPI_Request* it) {
    MPI_Testany(20, it, indices.data(), &done, MPI_STATUS_IGNORE);
    return done;
  });
  receive("some", [&](MPI_Request* it) {
    MPI_Waitsome(20, it, &done, indices.data(), statuses.data());
    if (statuses[0].MPI_TAG != indices[0]) say("wrong status");
    return done;
  });
  receive("each", [next = 0](MPI_Request* it) mutable {
    return MPI_Wait(it + next++, MPI_STATUS_IGNORE) + 1;
  });
  region("cancelled", [] {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(in, 50, MPI_DOUBLE, other(), 99, g_all, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  });
  region("freed", [] {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(in, 50, MPI_DOUBLE, other(), 0, g_all, &request);
    MPI_Request_free(&request);
    MPI_Ssend(out, 1, MPI_DOUBLE, other(), 0, g_all);
  });
}

void on_a_line() {
  const int ranks = 2;
  const int is_periodic = 0;
  MPI_Comm line = MPI_COMM_NULL;
  MPI_Cart_create(g_all, 1, &ranks, &is_periodic, 0, &line);
  MPI_Neighbor_alltoall(out, 5, MPI_DOUBLE, in, 5, MPI_DOUBLE, line);
  MPI_Comm_free(&line);
}

void in_a_window() {
  MPI_Win window = MPI_WIN_NULL;
  long* memory = nullptr;
  MPI_Win_allocate(800, 8, MPI_INFO_NULL, g_all, &memory, &window);
  memory[0] = 42;
  MPI_Barrier(g_all);
  MPI_Win_lock_all(0, window);
  std::array<long, 3> got{};
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Rget_accumulate(got.data(), 0, MPI_LONG, got.data(), 3, MPI_LONG, other(), 0, 3, MPI_LONG,
                      MPI_NO_OP, window, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  if (got[0] != 42) say("wrong window");
  MPI_Rput(out, 4, MPI_DOUBLE, other(), 10, 4, MPI_DOUBLE, window, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Fetch_and_op(got.data(), &got[1], MPI_LONG, other(), 20, MPI_SUM, window);
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
}

void in_a_file() {
  MPI_File file = MPI_FILE_NULL;
  MPI_File_open(g_all, "numbers", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_File_iwrite_at_all(file, 80 * g_rank, out, 10, MPI_DOUBLE, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_File_sync(file);
  MPI_Barrier(g_all);
  MPI_File_read_at(file, 40, in, 1000, MPI_DOUBLE, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
}

void start_and_free(MPI_Request& request) {
  MPI_Start(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Request_free(&request);
}

}  // namespace

void sizes(long /*count*/) {
  region("in place", in_place);
  region("part", part_of_a_type);
  receives();
  region("line", on_a_line);
  region("window", in_a_window);
  region("file", in_a_file);
}

void newer_calls(long /*count*/) {
#if KP_HAS_SESSIONS
  std::array<MPI_Request, 2> requests{};
  region("parts", [&] {
    MPI_Psend_init(out, 4, 25, MPI_DOUBLE, other(), 0, g_all, MPI_INFO_NULL, requests.data());
    MPI_Precv_init(in, 4, 25, MPI_DOUBLE, other(), 0, g_all, MPI_INFO_NULL, &requests[1]);
    MPI_Startall(2, requests.data());
    MPI_Pready_range(0, 3, requests[0]);
    MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
    for (MPI_Request& request : requests) MPI_Request_free(&request);
  });
  region("sum", [&] {
    MPI_Allreduce_init(out, in, 6, MPI_DOUBLE, MPI_SUM, g_all, MPI_INFO_NULL, requests.data());
    start_and_free(requests[0]);
  });
  MPI_Isendrecv(out, 3, MPI_DOUBLE, other(), 1, in, 9, MPI_DOUBLE, other(), 1, g_all,
                requests.data());
  MPI_Wait(requests.data(), MPI_STATUS_IGNORE);
#endif
#if MPI_VERSION >= 4
  const std::array<MPI_Count, 2> counts{4, 4};
  const std::array<MPI_Aint, 2> places{0, 100};
  MPI_Allreduce_c(out, in, 100, MPI_DOUBLE, MPI_SUM, g_all);
  MPI_Alltoallv_c(out, counts.data(), places.data(), MPI_DOUBLE, in, counts.data(), places.data(),
                  MPI_DOUBLE, g_all);

#endif
}

void persistent(long count) {
  std::array<MPI_Request, 3> requests{};
  MPI_Recv_init(in, 1000, MPI_DOUBLE, other(), 0, g_all, requests.data());
  MPI_Send_init(out, 100, MPI_DOUBLE, other(), 0, g_all, &requests[1]);
  MPI_Send_init(out, 100, MPI_DOUBLE, MPI_PROC_NULL, 0, g_all, &requests[2]);
  for (long step = 0; step < count; ++step) {
    MPI_Startall(1, requests.data());
    MPI_Startall(2, &requests[1]);
    MPI_Waitall(3, requests.data(), MPI_STATUSES_IGNORE);
  }
  for (MPI_Request& request : requests) MPI_Request_free(&request);
}

void early_request(long /*count*/) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(in, 1, MPI_INT, other(), 0, g_all, &request);
  start_and_free(g_early_request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

}  // namespace planted
