// Programs that leave MPI's usual path.
#include <dlfcn.h>

#include <csetjmp>
#include <stdexcept>

#include "planted_scenarios.hpp"

namespace planted {
namespace {

std::jmp_buf g_recovery;

void jump(MPI_Comm* /*communicator*/, int* /*code*/, ...) { std::longjmp(g_recovery, 1); }
void fling(MPI_Comm* /*communicator*/, int* /*code*/, ...) { throw std::runtime_error("MPI"); }

void send_to_nobody() { MPI_Send(&g_rank, 1, MPI_INT, g_size, 0, g_all); }

}  // namespace

void ring(long /*count*/) {
  int value = g_rank;
  MPI_Sendrecv_replace(&value, 1, MPI_INT, (g_rank + 1) % g_size, 0, MPI_ANY_SOURCE, 0, g_all,
                       MPI_STATUS_IGNORE);
  if ((value + 1) % g_size != g_rank) say("wrong neighbour");
}

void leave_by_handler(bool throws) {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Comm_create_errhandler(throws ? fling : jump, &handler);
  MPI_Comm_set_errhandler(g_all, handler);
  try {
    if (setjmp(g_recovery) == 0) {
      send_to_nobody();
      say("wrong return");
    }
  } catch (const std::runtime_error&) {
    say("caught");
  }
  region("later", [] { region("deeper", [] { MPI_Barrier(g_all); }); });
}

void end_the_job(long how) {
  region("solve", [&] {
    MPI_Barrier(g_all);
    if (g_rank == 1 && how == 1) send_to_nobody();
    if (g_rank == 1 && how == 2) MPI_Comm_size(g_all, nullptr);
    if (g_rank == 1) MPI_Abort(g_all, 7);
    MPI_Barrier(g_all);
  });
}

void with_stubs(long /*count*/) {
  if (reinterpret_cast<int (*)()>(dlsym(g_stubs, "answer"))() != 1) say("wrong stub");
  MPI_Barrier(g_all);
}

}  // namespace planted
