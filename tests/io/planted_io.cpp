// Reads and writes in many ways, and prints `wrong` for each call that does not do what it should.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <Kokkos_Core.hpp>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <thread>

namespace {

void expect(bool holds, const char* what) {
  if (!holds) std::fprintf(stderr, "wrong %s\n", what);
}

template <class Work>
void region(const char* name, Work work) {
  Kokkos::Profiling::pushRegion(name);
  work();
  Kokkos::Profiling::popRegion();
}

void use_stdio() {
  std::FILE* file = std::fopen("table", "w+");
  for (int row = 0; row < 50000; ++row)
    expect(std::fprintf(file, "%5d %3.1f\n", row, 0.5) == 10, "fprintf");  // [fprintf]
  std::rewind(file);
  std::array<char, 500> block{};
  expect(std::fread(block.data(), 10, 50, file) == 50, "fread");
  region("scan", [&] {
    int row = 0;
    double half = 0;
    expect(std::fscanf(file, "%d %lf", &row, &half) == 2 && row == 50 && half == 0.5,
           "fscanf");  // NOLINT(cert-err34-c)
  });
  expect(std::fclose(file) == 0, "fclose");
}

void use_descriptors() {
  umask(0);
  const int file = open("raw", O_WRONLY | O_CREAT, 0641);
  struct stat status {};
  expect(fstat(file, &status) == 0 && (status.st_mode & 0777U) == 0641, "mode");
  for (int block = 0; block < 3; ++block)
    expect(write(file, "12345678", 8) == 8 && fsync(file) == 0, "write");
  close(file);
  expect(write(file, "1", 1) == -1 && errno == EBADF, "errno");
}

void use_a_stream() {
  std::ofstream file("stream");
  file << std::string(99990, 'x');  // [block]
  for (int row = 0; row < 5; ++row)
    file << row << std::endl;  // NOLINT(performance-avoid-endl) // [rows]
}

void wait_for_a_pipe() {
  std::array<int, 2> ends{};
  expect(pipe(ends.data()) == 0, "pipe");
  std::thread writer([&] {
    usleep(300000);
    expect(write(ends[1], "x", 1) == 1, "pipe's write");
  });
  char letter = 0;
  expect(read(ends[0], &letter, 1) == 1, "pipe's read");
  writer.join();
}

}  // namespace

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  region("stdio", use_stdio);
  region("descriptors", use_descriptors);
  region("stream", use_a_stream);
  region("pipe", wait_for_a_pipe);
  region("sleep", [] {
    usleep(20000);
    std::puts("awake");
  });
  region("handler", [] {
    std::signal(SIGUSR2, [](int) { expect(write(STDOUT_FILENO, "caught\n", 7) == 7, "handler"); });
    std::raise(SIGUSR2);
  });
  Kokkos::parallel_for("printing", Kokkos::RangePolicy<Kokkos::DefaultHostExecutionSpace>(0, 1),
                       [](int) { std::puts("in a kernel"); });
} catch (const std::exception&) {
  return 1;
}
