// Programs for the sampler: planted_spots SCENARIO [SECONDS]. Work is measured on each thread's CPU
// clock, so that a busy machine changes no share.
#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <iostream>
#include <map>
#include <thread>

#include "planted.hpp"

namespace {

std::atomic<int> g_own_ticks{0};

double cpu_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

/// Reading that clock may give the core away, so a thread that did so often would miss the system's
/// ticks.
[[gnu::always_inline]] inline void burn(double seconds) {
  for (const double end = cpu_seconds() + seconds; cpu_seconds() < end;) {
    for (int round = 0; round < 15'000'000; ++round) asm volatile("");  // [burn]
  }
}

void require(bool holds, const char* what) {
  if (!holds) throw std::runtime_error(what);
}

struct Region {
  explicit Region(const char* label) { Kokkos::Profiling::pushRegion(label); }
  ~Region() { Kokkos::Profiling::popRegion(); }
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
};

/// What Kokkos's OpenMP back end does, which the installed Kokkos may lack.
void openmp_kernel(const char* label, void (*body)(void*)) {
  static void* const openmp = dlopen("libgomp.so.1", RTLD_NOW | RTLD_GLOBAL);
  require(openmp != nullptr, "there is no OpenMP");
  std::uint64_t id = 0;
  Kokkos::Profiling::beginParallelFor(label, 0x01000001, &id);
  using Parallel = void(void (*)(void*), void*, unsigned, unsigned);
  reinterpret_cast<Parallel*>(dlsym(openmp, "GOMP_parallel"))(
      body, dlsym(openmp, "omp_get_thread_num"), 0, 0);
  Kokkos::Profiling::endParallelFor(id);
}

void uneven() {
  openmp_kernel("rows", [](void* own_number) {
    if (reinterpret_cast<int (*)()>(own_number)() == 1) burn(0.4);
  });
}

void even() {
  openmp_kernel("rows", [](void*) { burn(0.2); });
}

}  // namespace

[[gnu::noinline]] void parse_numbers() { burn(0.3); }
[[gnu::noinline]] void sort_cells() { burn(0.1); }
[[gnu::noinline]] void read_mesh() {
  parse_numbers();
  sort_cells();
  asm volatile("");  // Else the last call is a jump, and leaves no frame.
}
[[gnu::noinline]] void await_disk() {
  require(usleep(300'000) == 0, "a sleep was cut short");  // [sleep]
}
[[gnu::noinline]] void compress_output() { burn(0.2); }

namespace {

void phases() {
  {
    const Region region("set-up");
    read_mesh();
  }
  Kokkos::parallel_for("solve", OneItem(0, 1), [](int) { burn(0.2); });
  const Region region("output");
  await_disk();
}

void helper_thread() {
  const Region region("output");
  std::thread(compress_output).join();
}

void system_calls() {
  const Region region("reading");
  const int zeros = open("/dev/zero", O_RDONLY);
  std::vector<char> buffer(1U << 22U);
  for (const double end = cpu_seconds() + 0.3; cpu_seconds() < end;)
    require(read(zeros, buffer.data(), buffer.size()) == 1 << 22, "a read was cut short");
  burn(0.02);
}

void own_timer() {
  std::signal(SIGPROF, [](int) { ++g_own_ticks; });
  const itimerval every{{0, 10'000}, {0, 10'000}};
  setitimer(ITIMER_PROF, &every, nullptr);
  burn(0.3);
  for (int more = 0; more < 50 && g_own_ticks < 10; ++more) burn(0.1);
  require(g_own_ticks >= 10, "the program's own timer was silenced");
}

void takes_the_signal() {
  burn(0.05);
  std::signal(SIGURG, [](int) {});
  usleep(300'000);
}

void trouble(double seconds) {
  for (const Kokkos::Timer timer; timer.seconds() < seconds;) {
    const Region region("trouble");
    std::map<int, std::string> blocks;
    for (int size = 0; size < 300; ++size) blocks[size].resize(size * std::size_t{37});
    Kokkos::parallel_for("kernel", OneItem(0, 1), Nothing{});
    void* library = dlopen("libresolv.so.2", RTLD_NOW);
    require(library != nullptr && dlclose(library) == 0, "dlopen failed");
    try {
      require(false, "thrown on purpose");
    } catch (const std::runtime_error&) {
      require(usleep(50) == 0 && poll(nullptr, 0, 1) == 0, "a sleep was cut short");
    }
    // A sanitizer's allocator stays locked in a child if another thread held it.
    if (KP_IS_SANITIZED) continue;
    const pid_t child = fork();
    if (child == 0) _exit(std::string(1000, 'x').size() == 1000 ? 0 : 1);
    int status = 1;
    require(waitpid(child, &status, 0) == child && status == 0, "a child failed");
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  if (argc > 2) {
    const double seconds = std::stod(argv[2]);
    std::thread short_lives([seconds] {
      for (const Kokkos::Timer timer; timer.seconds() < seconds;)
        std::thread([] {
          burn(0.002);
          usleep(60'000);
        }).join();
    });
    trouble(seconds);
    short_lives.join();
    return 0;
  }
  const std::map<std::string, void (*)()> scenarios{{"phases", phases},
                                                    {"helper-thread", helper_thread},
                                                    {"system-calls", system_calls},
                                                    {"own-timer", own_timer},
                                                    {"takes-the-signal", takes_the_signal},
                                                    {"uneven", uneven},
                                                    {"even", even}};
  burn(0.1);  // While sampling starts.
  scenarios.at(argv[1])();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
