// Plays a GPU's Kokkos beside a real MPI: unfenced_messages (SPACE WRITER WAIT)...
#include <dlfcn.h>
#include <mpi.h>

#include <array>

#include "pretend_view.hpp"
#include "support/files.hpp"

namespace kp::test {
namespace {

void send(const StandIn& kokkos, const std::string& in, const std::string& writer,
          const std::string& wait) {
  constexpr std::uint32_t kWholeBackEnd = kCuda - 1;
  constexpr int kSize = 8;
  const PretendView edge(kokkos, "edge", 2 * kSize, in);
  double* buffer = edge.data() + kSize;
  const auto fence = [&](const char* label, std::uint32_t device) {
    kokkos.end(kokkos.begin(label, Kind::fence, device), Kind::fence);
  };
  if (writer == "copy") {
    kokkos.raw.begin_deep_copy(space(in), "edge", buffer, space("Cuda"), "field", address(0xf000),
                               8 * kSize);
    kokkos.raw.end_deep_copy();
  } else {
    const std::uint64_t kernel = kokkos.begin("pack", Kind::parallel_for, kCuda);
    if (writer == "kernel") buffer[0] = 1;
    kokkos.end(kernel);
  }
  if (wait == "own") fence("Kokkos::Cuda::fence(): Unnamed Instance Fence", kCuda);
  if (wait == "global") fence("Kokkos::fence: Unnamed Global Fence", kWholeBackEnd);
  if (wait == "other") fence("Kokkos::Cuda::fence(): Unnamed Instance Fence", kCuda + 1);
  if (wait == "host") fence("Kokkos::fence: Unnamed Global Fence", kSerial - 1);
  if (wait == "tool") fence("tool_invoked_fence: Tool Requested Fence", kWholeBackEnd);
  std::array<double, kSize> received{};
  MPI_Sendrecv(buffer, kSize, MPI_DOUBLE, wait == "no-peer" ? MPI_PROC_NULL : 0, 0, received.data(),
               kSize, MPI_DOUBLE, wait == "no-peer" ? MPI_PROC_NULL : 0, 0, MPI_COMM_SELF,
               MPI_STATUS_IGNORE);
  fence("Kokkos::fence: Unnamed Global Fence", kWholeBackEnd);
}

}  // namespace
}  // namespace kp::test

// Each three words are one case, whose View is gone before the next.
int main(int argc, char** argv) {
  const char* tools = std::getenv("KOKKOS_TOOLS_LIBS");
  if (tools == nullptr ||
      dlopen(kp::test::test_file("libmock_driver.so").c_str(), RTLD_NOW) == nullptr)
    return 2;
  MPI_Init(&argc, &argv);
  kp::test::StandIn kokkos(tools, {{}, 20240906, "Cuda", "4.6.1"});
  for (int word = 1; word + 2 < argc; word += 3)
    kp::test::send(kokkos, argv[word], argv[word + 1], argv[word + 2]);
  kokkos.finalize();
  MPI_Finalize();
}
