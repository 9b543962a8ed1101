// MPI programs with known answers. Each prints what it measured for itself.
#include <dlfcn.h>
#include <mpi.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "planted.hpp"
#include "planted_scenarios.hpp"

extern "C" void sum_in_fortran(int* total);

namespace planted {
namespace {

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void halo() {
  std::vector<double> out(100, g_rank);
  std::vector<double> in(1000);  // Larger than the message.
  MPI_Comm reversed = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, 0, -g_rank, &reversed);
  const int here = g_size - 1 - g_rank;
  for (int turn = 0; turn < 7; ++turn) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Isend(out.data(), 100, MPI_DOUBLE, (here + 1) % g_size, 0, reversed, &request);
    MPI_Recv(in.data(), 1000, MPI_DOUBLE, MPI_ANY_SOURCE, 0, reversed, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  MPI_Send(out.data(), 100, MPI_DOUBLE, MPI_PROC_NULL, 0, reversed);
  MPI_Comm_free(&reversed);
  if (in[99] != (g_rank + 1) % g_size) say("wrong halo");
}

void collectives() {
  std::vector<int> out(static_cast<std::size_t>(g_size) * 5);
  std::vector<int> in(out.size());
  MPI_Datatype triple = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(3, MPI_INT, &triple);
  MPI_Type_commit(&triple);
  MPI_Bcast(out.data(), 2, triple, 0, MPI_COMM_WORLD);
  MPI_Alltoall(out.data(), 5, MPI_INT, in.data(), 5, MPI_INT, MPI_COMM_WORLD);
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in.data(), 5, MPI_INT, MPI_COMM_WORLD);
  MPI_Barrier(MPI_COMM_WORLD);
}

void wrong_call() {
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  int error_class = 0;
  MPI_Error_class(MPI_Send(&g_rank, 1, MPI_INT, g_size, 0, MPI_COMM_WORLD), &error_class);
  if (error_class != MPI_ERR_RANK) say("wrong error code");
}

void exact(long /*count*/) {
  region("halo", halo);
  region("collectives", collectives);
  region("wrong", wrong_call);
#ifdef KP_WITH_FORTRAN
  region("fortran", [] {
    int total = 0;
    sum_in_fortran(&total);
    if (total != g_size * g_size * g_size) say("wrong sum");
  });
#endif
}

void from_threads(long count) {
  std::array<std::thread, 4> threads;
  for (int tag = 0; tag < 4; ++tag) {
    threads.at(tag) = std::thread([=] {
      for (int turn = 0, value = 0; turn < count; ++turn)
        MPI_Sendrecv_replace(&value, 1, MPI_INT, 1 - g_rank, tag, 1 - g_rank, tag, MPI_COMM_WORLD,
                             MPI_STATUS_IGNORE);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

/// Rank 1 works `extra` milliseconds longer. The ranks share a clock, which gives the true waiting.
template <class Meet>
void late_rank(long extra, Meet meet) {
  std::array<double, 10> arrivals{};
  for (double& arrival : arrivals) {
    region("chemistry", [&] { kernel("react", 40 + (g_rank == 1 ? extra : 0)); });
    arrival = seconds_now();
    region("residual", meet);
  }
  std::array<double, 10> other = arrivals;
  MPI_Sendrecv_replace(other.data(), 10, MPI_DOUBLE, 1 - g_rank, 1, 1 - g_rank, 1, MPI_COMM_WORLD,
                       MPI_STATUS_IGNORE);
  double waiting = 0;
  for (std::size_t i = 0; i < other.size(); ++i)
    waiting += std::abs(other.at(i) - arrivals.at(i)) / 2;
  if (g_rank == 0) std::printf("truth %f\n", waiting);
}

void sum() {
  double value = 1;
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

[[gnu::noinline]] void wrapped_sum() {
  sum();
  asm volatile("");  // No tail call.
}

void through_a_wrapper(long /*count*/) {
  for (int step = 0; step < 5; ++step) {
    wrapped_sum();  // [at once]
    kernel("uneven", g_rank == 1 ? 100 : 0);
    wrapped_sum();  // [late]
  }
}

void pass(int from, std::vector<double>& values) {
  const auto count = static_cast<int>(values.size());
  g_rank == from
      ? MPI_Send(values.data(), count, MPI_DOUBLE, 1 - g_rank, 0, MPI_COMM_WORLD)
      : MPI_Recv(values.data(), count, MPI_DOUBLE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

void there_and_back() {
  std::vector<double> values(8);
  pass(0, values);
  pass(1, values);
}

/// The same 300,000 numbers, `count` in each message.
void in_pieces(long count) {
  std::vector<double> values(count);
  kernel("work", 100);
  region("exchange", [&] {
    for (long sent = 0; sent < 300'000; sent += count) pass(0, values);
  });
}

void late_message(long is_polling) {
  kernel("work", g_rank == 1 ? 400 : 1);
  int value = 0;
  if (g_rank == 1) return static_cast<void>(MPI_Send(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD));
  region("exchange", [&] {
    for (int has_come = 0; is_polling != 0 && has_come == 0;)
      MPI_Iprobe(1, 0, MPI_COMM_WORLD, &has_come, MPI_STATUS_IGNORE);
    MPI_Recv(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  });
}

void skipped_collective(long /*count*/) {
  say("hanging");
  MPI_Comm writers = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &writers);
  if (g_rank != 1) region("residual", sum);
  region("output", [&] { MPI_Barrier(writers); });
}

void lost_message(long /*count*/) {
  say("hanging");
  int value = 0;
  if (g_rank == 2) MPI_Send(&value, 1, MPI_INT, 1, 7, MPI_COMM_WORLD);
  if (g_rank == 1)
    region("halo", [&] { MPI_Recv(&value, 1, MPI_INT, 2, 8, MPI_COMM_WORLD, MPI_STATUS_IGNORE); });
  region("residual", sum);
}

void lone_collective(long /*count*/) {
  say("hanging");
  int value = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  if (g_rank == 1) MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);
  MPI_Irecv(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
  MPI_Waitall(1, &request, MPI_STATUSES_IGNORE);
}

void stuck_before_any_call(long /*count*/) {
  say("hanging");
  if (g_rank == 1) region("stuck", pause);
  region("residual", sum);
}

template <class Call>
void print_nanoseconds(long count, Call call) {
  const double start = seconds_now();
  region("loop", [&] {
    for (long done = 0; done < count; ++done) call();
  });
  std::fprintf(stderr, "\n%f\n", (seconds_now() - start) * 1e9 / static_cast<double>(count));
}

void cost_of_tests(long count) {
  int value = 0;
  int is_done = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&value, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
  print_nanoseconds(count, [&] { MPI_Test(&request, &is_done, MPI_STATUS_IGNORE); });
  MPI_Cancel(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

#if KP_HAS_SESSIONS
MPI_Session g_session = MPI_SESSION_NULL;
#endif

void start_with_a_session() {
#if KP_HAS_SESSIONS
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &g_session);
  MPI_Group_from_session_pset(g_session, "mpi://WORLD", &group);
  MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &g_all);
  MPI_Group_free(&group);
#endif
}

/// PLANTED_MODEL is `session`, `both`, or not set for the world model.
bool has_model(const std::string& model) {
  const char* chosen = std::getenv("PLANTED_MODEL");
  return chosen == nullptr ? model == "world" : model == chosen || chosen == std::string("both");
}

}  // namespace
}  // namespace planted

using namespace planted;

void planted_start() {
  if (g_all != MPI_COMM_NULL) return;
  g_all = MPI_COMM_WORLD;
  // Open MPI joins the global scope as it starts, and would then come before the stubs.
  if (const char* stubs = std::getenv("PLANTED_STUBS"))
    g_stubs = dlopen(stubs, RTLD_NOW | RTLD_LOCAL);
  // With threads, MPICH holds a lock that a jump from an error handler would never release.
  const int level =
      std::getenv("PLANTED_ONE_THREAD") != nullptr ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE;
  int provided = 0;
  if (has_model("world")) MPI_Init_thread(nullptr, nullptr, level, &provided);
  if (has_model("session")) start_with_a_session();
  MPI_Comm_rank(g_all, &g_rank);
  MPI_Comm_size(g_all, &g_size);
  if (std::getenv("PLANTED_EARLY_REQUEST") != nullptr)
    MPI_Send_init(&g_rank, 1, MPI_INT, 1 - g_rank, 0, g_all, &g_early_request);
  if (std::getenv("PLANTED_NO_SIZE") == nullptr) return;
  // As under a launcher that tells only the rank.
  for (const char* size : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) unsetenv(size);
}

void planted_play(const kp::Callbacks& kokkos, const char* scenario, long count) {
  g_kokkos = &kokkos;
  const std::map<std::string, void (*)(long)> scenarios{
      {"exact", exact},
      {"sizes", sizes},
      {"newer-calls", newer_calls},
      {"persistent", persistent},
      {"early-request", early_request},
      {"ring", ring},
      {"jump", [](long how) { leave_by_handler(how != 0); }},
      {"abort", end_the_job},
      {"stubs", with_stubs},
      {"threads", from_threads},
      {"late-collective", [](long extra) { late_rank(extra, sum); }},
      {"late-message", [](long extra) { late_rank(extra, there_and_back); }},
      {"wrapper", through_a_wrapper},
      {"pieces", in_pieces},
      {"polling", late_message},
      {"skipped-collective", skipped_collective},
      {"lost-message", lost_message},
      {"lone-collective", lone_collective},
      {"stuck", stuck_before_any_call},
      {"cost-of-sums", [](long calls) { print_nanoseconds(calls, sum); }},
      {"cost-of-tests", cost_of_tests}};
  scenarios.at(scenario)(count);
}

void planted_end() {
#if KP_HAS_SESSIONS
  if (has_model("session")) {
    MPI_Comm_free(&g_all);
    MPI_Session_finalize(&g_session);
  }
#endif
  if (has_model("world")) MPI_Finalize();
}
