// Kernels with races, each with a cured twin, and sound ones that look much the same.
//
//   planted_races SCENARIO [cured]
#include <fcntl.h>
#include <immintrin.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <Kokkos_Random.hpp>
#include <Kokkos_ScatterView.hpp>
#include <Kokkos_UnorderedMap.hpp>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <map>
#include <mutex>
#include <stdexcept>
#include <thread>
#include <vector>

#include "host_threads.hpp"

#ifdef KP_WITH_MPI
#include <mpi.h>
#endif

namespace {

template <class T>
using Vector = Kokkos::View<T*, Kokkos::HostSpace>;
using Doubles = Vector<double>;
using Integers = Vector<int>;

constexpr int kSize = 64;
bool g_is_cured = false;

template <class T>
Vector<T> ramp(const std::string& label, int size = kSize) {
  Vector<T> view(label, size);
  for (int i = 0; i < size; ++i) view(i) = static_cast<T>(i + 1);
  return view;
}

template <class T>
void print_sum(const Vector<T>& view) {
  double sum = 0;
  for (std::size_t i = 0; i < view.size(); ++i) sum += view(i);
  std::printf("sum %g\n", sum);
}

void histogram() {
  const Doubles bins("bins", 4);
  for_range("count", kSize, [=](int i) {
    if (g_is_cured) return add_atomically(bins(i % 4), 0.5);
    bins(i % 4) += 0.5;  // updates a bin
  });
  print_sum(bins);
}

/// Only the node between the two threads' cells is shared, and all forces are zero.
void nodes() {
  const Doubles stress("stress", kSize);
  const Doubles fx("fx", kSize + 1);
  const Doubles fy("fy", kSize + 1);
  for_range("sum forces", kSize, [=](int cell) {
    for (const int node : {cell, cell + 1}) {
      add_atomically(fx(node), stress(cell));
      g_is_cured ? add_atomically(fy(node), stress(cell)) : void(fy(node) += stress(cell));
    }
  });
}

void dynamic() {
  const Integers count("count", 1);
  for_dynamic_range("tally", kSize,
                    [=](int) { g_is_cured ? add_atomically(count(0), 1) : void(++count(0)); });
  print_sum(count);
}

void append() {
  const Integers length("length", 1);
  const Integers list("list", kSize);
  for_range("append", kSize, [=](int i) {
    const int at = g_is_cured ? __atomic_fetch_add(&length(0), 1, __ATOMIC_RELAXED) : i / 2 % 16;
    list(at) = i;
  });
}

void claim() {
  const Integers owner("owner", 1);
  for_range("claim", kSize, [=](int i) {
    if (owner(0) == 0) owner(0) = g_is_cured ? 1 : i + 1;
  });
}

/// All store the same mark, but only the first may go on to queue the vertex.
void visit() {
  const Integers is_seen("is seen", 4);
  const Integers queued("queued", 1);
  for_range("visit", kSize, [=](int i) {
    if (is_seen(i % 4) != 0) return;
    is_seen(i % 4) = 1;
    if (!g_is_cured) __atomic_fetch_add(&queued(0), 1, __ATOMIC_RELAXED);
  });
}

void reset() {
  const Integers count("count", 1);
  for_range("reset and count", kSize, [=](int i) {
    if (i == 0 && !g_is_cured) count(0) = 0;
    if (i >= kSize / 2) __atomic_fetch_add(&count(0), 1, __ATOMIC_RELAXED);
  });
}

template <class T>
void stencil() {
  const Vector<T> heat = ramp<T>("heat");
  const Vector<T> next = g_is_cured ? Vector<T>("next", kSize) : heat;
  for_range("smooth", kSize, [=](int i) {
    const T right = heat(std::min(i + 1, kSize - 1));  // reads a neighbour
    next(i) = static_cast<T>(heat(i) + right);         // writes its own
  });
}

void shift() {
  const Doubles rows = ramp<double>("rows", 4096 * 3);
  const Doubles moved = g_is_cured ? Doubles("moved", rows.size()) : rows;
  for_range("shift", 2, [=](int row) {
    std::memcpy(&moved(4096 * row), &rows(4096 * (row + 1)), rows.size() / 3 * 8);  // copies a row
  });
}

void late() {
  const Doubles sum("sum", 1);
  for (int step = 1; step <= 4; ++step) {
    for_range("late", kSize, [=](int) {
      step < 4 || g_is_cured ? add_atomically(sum(0), 1.0) : void(sum(0) += 1);
    });
  }
}

void scratch_read() {
  const Doubles out("out", kScratchDoubles);
  for_team("reverse", [=](const Team& team, double* scratch) {
    scratch[team.team_rank()] = team.team_rank() + 1;  // fills the scratch
    if (g_is_cured) team.team_barrier();
    out(team.team_rank()) = scratch[(team.team_rank() + 1) % team.team_size()];  // uses it
  });
}

void scratch_reuse() {
  const Doubles out("out", kScratchDoubles);
  for_team("tiles", [=](const Team& team, double* scratch) {
    for (int tile = 0; tile < 20; ++tile) {
      scratch[team.team_rank()] = tile;
      team.team_barrier();
      out(team.team_rank()) += scratch[(team.team_rank() + 1) % team.team_size()];
      if (g_is_cured || tile != 12) team.team_barrier();
    }
  });
  print_sum(out);
}

void scratch_sum() {
  const Doubles out("out", kScratchDoubles);
  for_team("team sum", [=](const Team& team, double* scratch) {
    if (team.team_rank() == 0) scratch[0] = 0;
    team.team_barrier();
    for (int i = 0; i < 8; ++i) add_atomically(scratch[0], 1.0);
    if (g_is_cured) team.team_barrier();
    out(team.team_rank()) = scratch[0];
  });
}

void team_view() {
  const Doubles total("total", 1);
  for_team("clear and add", [=](const Team& team, double* /*scratch*/) {
    team.team_barrier();
    if (team.team_rank() == 0) total(0) = 1;
    if (g_is_cured) team.team_barrier();
    add_atomically(total(0), 1.0);
  });
}

// The two threads' lanes lie in the same vectors, and meet only in the uncured twins.

[[gnu::target("avx2")]] void mask_with_avx2(double* four, int thread) {
  const __m256i mask = thread == 0 ? _mm256_setr_epi64x(-1, g_is_cured ? 0 : -1, 0, 0)
                                   : _mm256_setr_epi64x(0, -1, -1, 0);
  _mm256_maskstore_pd(four, mask, _mm256_set1_pd(thread + 1));
}

[[gnu::target("avx2")]] void gather_with_avx2(double* all, int thread) {
  const __m128i places = _mm_setr_epi32(8, 9, 10, g_is_cured ? 11 : 1);
  const __m256d every = _mm256_castsi256_pd(_mm256_set1_epi64x(-1));
  if (thread == 0) all[1] = 1;
  if (thread == 1)
    _mm256_storeu_pd(all + 16, _mm256_mask_i32gather_pd(every, all, places, every, 8));
}

[[gnu::target("avx512f")]] void scatter_with_avx512(double* all, int thread) {
  const __mmask8 lanes = thread == 0 ? 0x0d : g_is_cured ? 0xf2 : 0xf3;
  _mm512_mask_i32scatter_pd(all, lanes, _mm256_setr_epi32(1, 0, 7, 2, 9, 3, 4, 5),
                            _mm512_set1_pd(thread + 1), 8);
}

void use_one_lane(double* all, int thread) {
  if (thread == 0) all[1] = 1;
  if (thread == 0) return;
  __m128d both = _mm_setzero_pd();
  asm volatile("movupd %1, %0" : "=x"(both) : "m"(*reinterpret_cast<__m128d*>(all)));
  all[8] = g_is_cured ? both[0] : both[1];
}

template <void (*Work)(double*, int)>
void lanes() {
  const Doubles all("all", kSize);
  for_range("lanes", 2, [=](int thread) { Work(all.data(), thread); });
}

void same_value() {
  const Integers flag("flag", 2);
  for_range("flag", kSize, [=](int i) {
    flag(0) = 7;
    asm volatile("" ::: "memory");
    if (flag(0) == 7 && i % 5 == 0 && flag(1) == 0) flag(1) = 1;
  });
  print_sum(flag);
}

void locks() {
  const Integers lock("lock", 1);
  const Doubles sums("sums", 3);
  std::mutex mutex;
  for_range("locks", kSize, [&](int) {
    while (__atomic_exchange_n(&lock(0), 1, __ATOMIC_ACQUIRE) != 0) {
    }
    sums(0) += 1;
    __atomic_store_n(&lock(0), 0, __ATOMIC_RELEASE);
#pragma omp critical
    sums(1) += 1;
    const std::lock_guard guard(mutex);
    sums(2) += 1;
  });
  print_sum(sums);
}

void atomic_stores() {
  const Integers latest("latest", 1);
  const Integers seen("seen", kSize);
  for_range("stores", kSize, [=](int i) {
    auto& atomic = reinterpret_cast<std::atomic<int>&>(latest(0));
    atomic.store(i, std::memory_order_relaxed);
    seen(i) = atomic.load(std::memory_order_relaxed);
  });
}

/// The replay goes through the libraries' code too.
void libraries() {
  const Doubles out("out", kSize);
  for_range("libraries", kSize, [=](int i) {
    try {
      const std::vector<double> some(1000 * (i + 1), std::pow(i, 1.5));
      throw std::runtime_error(std::to_string(some.back()));
    } catch (const std::runtime_error& error) {
      out(i) = std::stod(error.what());
    }
  });
  print_sum(out);
}

void side_effects() {
  const Doubles out("out", 1);
  const int log = open("log.txt", O_WRONLY | O_CREAT | O_APPEND, 0600);
  auto* shared = static_cast<int*>(
      mmap(nullptr, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  for_range("print", 2, [=](int) {
    std::puts("printed");
    std::fflush(stdout);
    if (write(log, "written\n", 8) != 8) std::abort();
  });
  for_range("share", 2, [=](int) { add_atomically(*shared, 1); });
  for_range("rename", 2, [=](int i) {
    if (i == 0 && std::rename("log.txt", "renamed.txt") != 0) std::abort();
  });
  std::printf("shared %d, children %d, bytes %ld\n", *shared, wait(nullptr),
              lseek(log, 0, SEEK_END));
}

void waits() {
  const Doubles out("out", 1);
  std::atomic<int> stage{0};
  std::thread outsider([&] {
    while (stage == 0) std::this_thread::yield();
    stage = 2;
  });
  for_range("waits", 2, [&](int i) {
    if (i == 0) stage = 1;
    while (stage != 2) std::this_thread::yield();
  });
  outsider.join();
}

#ifndef KP_PLAYS_KERNELS
void containers() {
  using Range = Kokkos::RangePolicy<Kokkos::OpenMP>;
  const Doubles bins("bins", 4);
  Kokkos::Experimental::ScatterView<double*, Doubles::array_layout, Kokkos::OpenMP> scatter(bins);
  const Kokkos::UnorderedMap<int, int, Kokkos::OpenMP> map(256);
  const Kokkos::Random_XorShift64_Pool<Kokkos::OpenMP> pool(1);
  const Vector<Kokkos::complex<double>> waves("waves", 1);
  for_range("containers", 200, [=](int i) {
    scatter.access()(i % 4) += 1;
    map.insert(i % 50, i);
    auto generator = pool.get_state();
    Kokkos::atomic_add(&waves(0), Kokkos::complex<double>(generator.drand(), 1));
    pool.free_state(generator);
  });
  Kokkos::parallel_reduce(
      "sum", Range(0, 100), [](int i, double& sum) { sum += i; }, bins(0));
  Kokkos::parallel_scan("scan", Range(0, 4), [=](int i, double& sum, bool is_final) {
    sum += 1;
    if (is_final) bins(i) = sum;
  });
  for_team("team", [=](const Team& team, double* /*scratch*/) {
    double sum = 0;
    Kokkos::parallel_reduce(
        Kokkos::TeamThreadRange(team, 9), [](int i, double& it) { it += i; }, sum);
    Kokkos::single(
        Kokkos::PerTeam(team), [&](double& it) { bins(0) = it; }, sum);
  });
}
#endif

const std::map<std::string, void (*)()> kScenarios{
    {"histogram", histogram},
    {"nodes", nodes},
    {"dynamic", dynamic},
    {"append", append},
    {"claim", claim},
    {"visit", visit},
    {"reset", reset},
    {"scratch-sum", scratch_sum},
    {"stencil", stencil<double>},
    {"stencil-of-bytes", stencil<char>},
    {"shift", shift},
    {"late", late},
    {"scratch-read", scratch_read},
    {"scratch-reuse", scratch_reuse},
    {"team-view", team_view},
    {"mask", lanes<mask_with_avx2>},
    {"gather", lanes<gather_with_avx2>},
    {"scatter", lanes<scatter_with_avx512>},
    {"unused-lane", lanes<use_one_lane>},
    {"same-value", same_value},
    {"locks", locks},
    {"atomic-stores", atomic_stores},
    {"libraries", libraries},
    {"side-effects", side_effects},
    {"waits", waits},
#ifndef KP_PLAYS_KERNELS
    {"containers", containers},
#endif
};

}  // namespace

int main(int argc, char** argv) {
  const auto scenario = kScenarios.find(argc > 1 ? argv[1] : "");
  if (scenario == kScenarios.end()) return 77;
  g_is_cured = argc > 2;
#ifdef KP_WITH_MPI
  MPI_Init(&argc, &argv);
#endif
  Kokkos::initialize(argc, argv);
  scenario->second();
  Kokkos::finalize();
#ifdef KP_WITH_MPI
  MPI_Finalize();
#endif
}
