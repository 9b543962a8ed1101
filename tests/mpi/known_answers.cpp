// An MPI program with planted facts: on each rank a 12 MiB leak and 320 MiB in one repeated copy;
// rank 2 is slow and has the highest peak; one kernel runs on rank 1 only.
// The argument says how MPI's life overlaps with Kokkos's.
#include <mpi.h>

#include <Kokkos_Core.hpp>
#include <chrono>
#include <iostream>
#include <string>
#include <thread>
#include <vector>

namespace {

using Bytes = Kokkos::View<char*, Kokkos::HostSpace>;
using OnHost = Kokkos::RangePolicy<Kokkos::DefaultHostExecutionSpace>;
constexpr std::size_t kMiB = 1U << 20U;

void work(int rank) {
  Kokkos::Profiling::pushRegion("work");
  static const void* const leak = Kokkos::kokkos_malloc<Kokkos::HostSpace>("leak", 12 * kMiB);
  static_cast<void>(leak);
  const Bytes source("source", 8 * kMiB);
  const Bytes destination("destination", 8 * kMiB);
  for (int i = 0; i < 40; ++i) Kokkos::deep_copy(destination, source);
  const Bytes extra("extra", (rank == 2 ? 16 : 1) * kMiB);
  Kokkos::parallel_for("uneven", OnHost(0, 1), [=](int) {
    std::this_thread::sleep_for(std::chrono::milliseconds(rank == 2 ? 600 : 10));
  });
  for (int i = 0; rank == 1 && i < 7; ++i) Kokkos::parallel_for("lonely", OnHost(0, 1), [](int) {});
  Kokkos::Profiling::popRegion();
}

/// Transfers that are under way while Kokkos ends, and that nothing of the tools' may meet.
void finalize_amid_messages(int rank) {
  std::vector<char> large(8 * kMiB);
  int value = 0;
  std::vector<MPI_Request> requests(3, MPI_REQUEST_NULL);
  if (rank == 0) {
    MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, requests.data());
    MPI_Isend(large.data(), 8 * kMiB, MPI_CHAR, 1, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Ibarrier(MPI_COMM_WORLD, &requests[2]);
  } else {
    MPI_Recv(large.data(), 8 * kMiB, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  Kokkos::finalize();
  if (rank == 1) {
    MPI_Ibarrier(MPI_COMM_WORLD, &requests[2]);
    MPI_Send(&(value = 42), 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
  }
  MPI_Waitall(3, requests.data(), MPI_STATUSES_IGNORE);
  if (rank == 0) std::cout << "received " << value << std::endl;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string order = argc > 1 ? argv[1] : "";
  const bool uses_mpi = order != "no-mpi";
  int rank = 0;
  if (order == "mpi-starts-late") Kokkos::initialize(argc, argv);
  if (uses_mpi) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  }
  const bool uses_kokkos = order != "odd-ranks-only" || rank % 2 == 1;
  if (uses_kokkos && order != "mpi-starts-late") Kokkos::initialize(argc, argv);
  if (uses_kokkos) work(rank);
  if (order == "wait") {
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) std::cout << "waiting" << std::endl;
    std::this_thread::sleep_for(std::chrono::minutes(2));
  }
  if (order == "mpi-ends-early") MPI_Finalize();
  if (order == "in-turn" && rank > 0) MPI_Barrier(MPI_COMM_WORLD);
  if (uses_kokkos) order == "amid-messages" ? finalize_amid_messages(rank) : Kokkos::finalize();
  if (order == "in-turn" && rank == 0) MPI_Barrier(MPI_COMM_WORLD);
  if (uses_mpi && order != "mpi-ends-early") MPI_Finalize();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
