#include "mpi/world.hpp"

#if KP_HAS_MPI

#include <mpi.h>

#include <exception>

namespace kp {
namespace {

// A program's own MPI comes first in the loader's search, and would not know our handles.
bool is_our_kind_of_mpi() {
  std::string version(1U << 14U, '\0');
  int length = 0;
  MPI_Get_library_version(version.data(), &length);
  const bool is_open_mpi = version.find("Open MPI") != std::string::npos;
#ifdef OPEN_MPI
  return is_open_mpi;
#else
  return !is_open_mpi;
#endif
}

std::string receive(int from, MPI_Comm world) {
  MPI_Status status;
  MPI_Probe(from, 0, world, &status);
  int size = 0;
  MPI_Get_count(&status, MPI_CHAR, &size);
  std::string bytes(static_cast<std::size_t>(size), '\0');
  MPI_Recv(bytes.data(), size, MPI_CHAR, from, 0, world, MPI_STATUS_IGNORE);
  return bytes;
}

}  // namespace

std::optional<WorldPlace> place_in_world() {
  if (!is_our_kind_of_mpi()) return std::nullopt;
  int started = 0;
  int finished = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&finished);
  if (started == 0 || finished != 0) return std::nullopt;
  WorldPlace place{};
  MPI_Comm_rank(MPI_COMM_WORLD, &place.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &place.size);
  return place;
}

bool reduce_over_world(bool is_muted, const std::function<std::string()>& pack,
                       const std::function<void(const std::string&)>& absorb) {
  // A communicator of our own cannot meet the program's messages. Muted ranks go last in it.
  MPI_Comm world = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, 0, is_muted ? 1 : 0, &world);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(world, &rank);
  MPI_Comm_size(world, &size);

  // A rank that failed must still take its turns, or the others would wait for ever.
  std::exception_ptr failure;
  const auto attempt = [&](const auto& action) {
    try {
      action();
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
  };
  for (int step = 1; step < size; step *= 2) {
    if (rank / step % 2 == 1) {
      std::string bytes;
      attempt([&] { bytes = pack(); });
      MPI_Send(bytes.data(), static_cast<int>(bytes.size()), MPI_CHAR, rank - step, 0, world);
      break;
    }
    if (rank + step < size) {
      const std::string bytes = receive(rank + step, world);
      if (!bytes.empty()) attempt([&] { absorb(bytes); });
    }
  }
  MPI_Comm_free(&world);
  if (failure) std::rethrow_exception(failure);
  return rank == 0;
}

}  // namespace kp

#else

namespace kp {

std::optional<WorldPlace> place_in_world() { return std::nullopt; }

bool reduce_over_world(bool /*is_muted*/, const std::function<std::string()>& /*pack*/,
                       const std::function<void(const std::string&)>& /*absorb*/) {
  return true;
}

}  // namespace kp

#endif
