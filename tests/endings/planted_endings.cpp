// A real Kokkos program that ends in the way that its first argument names.
#include <fcntl.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <Kokkos_Core.hpp>
#include <atomic>
#include <csetjmp>
#include <csignal>
#include <cstring>
#include <fstream>
#include <iostream>
#include <map>
#include <thread>

#if KP_HAS_MPI
#include <mpi.h>
#endif

namespace {

using Vector = Kokkos::View<double*, Kokkos::HostSpace>;
using Once = Kokkos::RangePolicy<Kokkos::Serial>;

std::atomic<bool> g_heap_is_locked{false};
sigjmp_buf g_recovery;

void say(const char* text) { static_cast<void>(!write(STDOUT_FILENO, text, std::strlen(text))); }

[[gnu::noinline]] void crash() {
  static void* const forbidden = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  *static_cast<volatile int*>(forbidden) = 1;  // [crash]
}

[[gnu::noinline]] int recurse(int depth) {  // NOLINT(misc-no-recursion)
  // clang-format off
  volatile char room[512]; room[0] = 1; return depth == -1 ? 0 : recurse(depth + 1) + room[0];  // [overflow]
  // clang-format on
}

void run_over_the_heap() {
  const Vector victim("victim", 16);
  for (volatile double* at = victim.data();; ++at) *at = 1.5;  // [overrun]
}

void fail_to_allocate() {
  const Vector greedy("greedy", 1 << 20);  // [greedy]
  const Vector modest("modest", 1 << 10);
  const Vector huge(Kokkos::view_alloc(Kokkos::WithoutInitializing, "huge"), 1UL << 57U);  // [huge]
}

/// Shows any instruction that runs after a fatal signal.
void run_on() { std::ofstream("ran on").flush(); }

void sleep_on_two_threads() {
  std::thread other([] {
    sleep(100);
    run_on();
  });
  std::ofstream("pid") << getpid();
  usleep(100'000);
  say("waiting\n");
  sleep(100);
  run_on();
  other.join();
}

void allocate_for_ever() {
  say("waiting\n");
  while (true) {
    Kokkos::Profiling::pushRegion("step");
    Kokkos::Profiling::popRegion();
    const std::vector<char> block(100'000, 1);
    asm volatile("" : : "r"(block.data()) : "memory");
  }
}

void exit_in_a_handler() {
  std::signal(SIGALRM, [](int) { std::exit(4); });
  ualarm(20'000, 0);
  allocate_for_ever();
}

void print_with_a_locked_heap() {
  g_heap_is_locked = true;
  std::cout << "from a handler" << std::endl;
  g_heap_is_locked = false;
}

void handle_late() {
  std::signal(SIGTERM, [](int) {
    say("own handler\n");
    _exit(3);  // [handler]
  });
  raise(SIGTERM);
}

void recover_from_faults() {
  std::signal(SIGSEGV, [](int) { siglongjmp(g_recovery, 1); });
  for (static int done = 0; done < 50; ++done) {
    if (sigsetjmp(g_recovery, 1) == 0) crash();
  }
}

void crash_with_a_handler_that_vanishes() {
  std::signal(SIGSEGV, [](int) { raise(SIGKILL); });
  crash();
}

void abort_with_a_handler_that_returns() {
  std::signal(SIGABRT, [](int) { say("own handler\n"); });
  std::abort();  // [abort]
}

void call_nowhere() {
  void (*volatile nowhere)() = nullptr;
  nowhere();  // [wild] NOLINT(clang-analyzer-core.CallAndMessage)
  run_on();
}

void crash_with_a_small_signal_stack() {
  constexpr std::size_t kGuard = 1U << 16U;
  const std::size_t bytes = std::max<std::size_t>(getauxval(AT_MINSIGSTKSZ), 4096) + 4096;
  auto* pages = static_cast<char*>(
      mmap(nullptr, kGuard + bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(pages, kGuard, PROT_NONE);
  const stack_t stack{pages + kGuard, 0, bytes};
  sigaltstack(&stack, nullptr);
  struct sigaction action {};
  action.sa_handler = [](int) { say("own handler\n"), _exit(5); };
  action.sa_flags = SA_ONSTACK;
  sigaction(SIGSEGV, &action, nullptr);
  crash();
}

void crash_with_a_handler_that_needs_megabytes() {
  std::signal(SIGSEGV, [](int) {
    recurse(-6000);
    say("own handler\n");
    _exit(5);
  });
  crash();
}

void crash_with_a_handler_that_finalizes() {
  std::signal(SIGSEGV, [](int) { Kokkos::finalize(), std::exit(3); });
  crash();
}

void use_up_the_descriptors() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = 64;
  setrlimit(RLIMIT_NOFILE, &limit);
  while (open("/dev/null", O_RDONLY) >= 0) {
  }
  crash();
}

void get_a_warning() {
  std::signal(SIGTERM, [](int) { say("restart written\n"); });
  raise(SIGTERM);
}

void show_actions() {
  const auto show = [](int signal) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    say(action.sa_handler == SIG_DFL   ? "default "
        : action.sa_handler == SIG_IGN ? "ignored "
                                       : "own ");
  };
  for (const int signal : {SIGTERM, SIGSEGV, SIGUSR1}) {
    for (const auto handler : {SIG_IGN, +[](int) {}, SIG_DFL}) {
      show(signal);
      std::signal(signal, handler);
    }
  }
  std::signal(SIGTERM, [](int) {});
  if (vfork() == 0) {  // NOLINT(bugprone-unsafe-functions): as Python's subprocess does.
    std::signal(SIGTERM, SIG_DFL);
    _exit(0);
  }
  wait(nullptr);
  show(SIGTERM);
}

void leave_a_worker() {
  std::thread([] {
    usleep(100'000);
    Kokkos::parallel_for("late", Once(0, 1), [](int) { say("worker done\n"); });
  }).detach();
  pthread_exit(nullptr);
}

void crash_after_mpi_init() {
#if KP_HAS_MPI
  MPI_Init(nullptr, nullptr);
  crash();
#endif
}

const std::map<std::string, void (*)()> kEndings{
    {"none", [] {}},
    {"crash", crash},
    {"crash-in-kernel", [] { Kokkos::parallel_for("faulty", 2, [](int) { crash(); }); }},
    {"overflow",
     [] { std::thread([] { Kokkos::Profiling::pushRegion("deep"), recurse(0); }).join(); }},
    {"overrun", run_over_the_heap},
    {"locked-heap", [] { g_heap_is_locked = true, crash(); }},
    {"throw", [] { throw std::logic_error("no convergence"); }},  // [throw]
    {"allocate", fail_to_allocate},
    {"exit", [] { std::exit(5); }},  // [exit]
    {"_exit", [] { _exit(6); }},     // [_exit]
    {"kill", [] { raise(SIGKILL); }},
    {"raise", [] { raise(SIGTERM), run_on(); }},
    {"pipe", [] { raise(SIGPIPE), run_on(); }},
    {"sleep", sleep_on_two_threads},
    {"busy", allocate_for_ever},
    {"exit-in-handler", exit_in_a_handler},
    {"print-in-handler", print_with_a_locked_heap},
    {"late-handler", handle_late},
    {"late-default", [] { std::signal(SIGTERM, SIG_DFL), raise(SIGTERM); }},
    {"recover", recover_from_faults},
    {"vanish", crash_with_a_handler_that_vanishes},
    {"abort-handled", abort_with_a_handler_that_returns},
    {"wild-call", call_nowhere},
    {"cramped-handler", crash_with_a_small_signal_stack},
    {"hungry-handler", crash_with_a_handler_that_needs_megabytes},
    {"finalizing-handler", crash_with_a_handler_that_finalizes},
    {"no-descriptors", use_up_the_descriptors},
    {"warned", get_a_warning},
    {"warned-and-killed", [] { get_a_warning(), raise(SIGKILL); }},
    {"warned-and-sleep", [] { get_a_warning(), sleep_on_two_threads(); }},
    {"actions", show_actions},
    {"worker", leave_a_worker},
    {"mpi-later", crash_after_mpi_init},
    {"data", Kokkos::Profiling::popRegion}};

}  // namespace

#if !KP_IS_SANITIZED
// NOLINTBEGIN(misc-new-delete-overloads): the library's own deletes with `free`.
[[gnu::noinline]] void* operator new(std::size_t bytes) {
  while (g_heap_is_locked) usleep(1000);
  if (void* block = std::malloc(std::max<std::size_t>(bytes, 1))) return block;
  throw std::bad_alloc();
}
// NOLINTEND(misc-new-delete-overloads)
#endif

// A second argument of `after` has Kokkos finalized first.
int main(int argc, char** argv) {
  const std::string name = argv[1];
  std::ofstream data;
  if (name == "data") data.open("data.txt");
  Kokkos::initialize();
  Kokkos::Profiling::pushRegion("solve");
  {
    const Vector field("field", 1000);
    Kokkos::deep_copy(field, 1.0);
    for (int step = 0; step < 7; ++step) Kokkos::parallel_for("step", Once(0, 1), [](int) {});
  }
  if (argc == 2) kEndings.at(name)();
  Kokkos::Profiling::popRegion();
  Kokkos::finalize();
  data << "1 2 3\n";
  if (argc > 2 && name == "worker") pthread_exit(nullptr);
  if (argc > 2) kEndings.at(name)();
}
