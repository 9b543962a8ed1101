// Kernels with known limits: planted_limits SCENARIO [mended]. Each does a fixed amount of work,
// and prints how long that took.
#include <sys/mman.h>
#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>
#include <numeric>
#include <random>
#include <string>

namespace {

using Host = Kokkos::DefaultHostExecutionSpace;
using Range = Kokkos::RangePolicy<Host>;
template <class Data>
using Array = Kokkos::View<Data, Kokkos::LayoutRight, Kokkos::HostSpace>;
using Doubles = Array<double*>;

constexpr int kMi = 1 << 20;
bool g_is_mended = false;

template <class Policy, class Body>
void repeat(int launches, const Policy& policy, const Body& body) {
  const Kokkos::Timer timer;
  for (int launch = 0; launch < launches; ++launch) Kokkos::parallel_for("planted", policy, body);
  std::printf("It took %.6f s\n", timer.seconds());
}

/// Touches 96 MiB in three Views, and leaves a fourth alone.
void triad() {
  const Doubles a("a", 4 * kMi);
  const Doubles b("b", 4 * kMi);
  const Doubles c("c", 4 * kMi);
  const Doubles idle("idle", 4 * kMi);
  repeat(40, Range(0, 4 * kMi), [=](std::int64_t i) { a(i) = b(i) + 3 * c(i); });
}

/// Touches the first half of one View, and 8 MiB that are in none.
void parts() {
  const Doubles half("half", 2 * kMi);
  std::vector<double> plain(kMi, 1);
  repeat(200, Range(0, kMi), [=, other = plain.data()](std::int64_t i) { half(i) += other[i]; });
}

/// Comes once in each of many regions, after so many other kernels that none is probed on a guess.
void many_callers() {
  const Doubles data("data", 4 * kMi);
  for (int other = 0; other < 200; ++other)
    Kokkos::parallel_for(std::string(other + 1, 'x'), Range(0, 1), [](std::int64_t) {});
  for (int caller = 0; caller < 100; ++caller) {
    Kokkos::Profiling::pushRegion(std::string(caller + 1, 'r'));
    repeat(1, Range(0, 4 * kMi), [=](std::int64_t i) { data(i) += 1; });
    Kokkos::Profiling::popRegion();
  }
}

/// Tells the tools of memory as a GPU's back end does, though the kernel uses a plain View.
void pinned() {
  const Doubles data("data", kMi);
  const std::vector<char> buffer(kMi);
  const auto space = Kokkos::Profiling::make_space_handle("CudaHostPinned");
  Kokkos::Profiling::allocateData(space, "buffer", buffer.data(), buffer.size());
  repeat(200, Range(0, kMi), [=](std::int64_t i) { data(i) += 1; });
  Kokkos::Profiling::deallocateData(space, "buffer", buffer.data(), buffer.size());
}

/// The TLB holds all of its pages from one launch to the next.
void small() {
  const Doubles data("data", kMi / 16);
  repeat(4000, Range(0, kMi / 16), [=](std::int64_t i) { data(i) += 1; });
}

void huge_pages() {
  const Doubles data(Kokkos::view_alloc(Kokkos::WithoutInitializing, "data"), 8 * kMi);
  const auto offset = reinterpret_cast<std::uintptr_t>(data.data()) % 4096;
  madvise(reinterpret_cast<char*>(data.data()) - offset, 64 * kMi, MADV_HUGEPAGE);
  Kokkos::deep_copy(data, 1);
  repeat(40, Range(0, 8 * kMi), [=](std::int64_t i) { data(i) += 1; });
}

/// Uses one cache line in sixteen of 64 MiB.
void column() {
  const Array<double**> table("table", kMi / 16, 128);
  repeat(600, Range(0, kMi / 16), [=](std::int64_t i) { table(i, 5) += 1; });
}

/// Few steps, but enough to touch nearly every page of 64 MiB.
void chase() {
  const Array<int*> next("next", 16 * kMi);
  const Array<int*> places("places", 2);
  constexpr int kPerLine = 16;
  std::vector<int> order(kMi);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), std::mt19937(std::random_device()()));
  for (int i = 0; i < kMi; ++i) next(kPerLine * order[i]) = kPerLine * order[(i + 1) % kMi];
  places(1) = kPerLine;
  repeat(30, Range(0, 2), [=](std::int64_t i) {
    int place = places(i);
    for (int step = 0; step < 40'000; ++step) place = next(place);
    places(i) = place;
  });
}

void histogram() {
  const Array<unsigned*> keys("keys", kMi);
  const Array<std::int64_t**> counts("counts", 2, 4096);
  for (unsigned i = 0; i < kMi; ++i) keys(i) = i * 2654435761U >> 20U;
  if (g_is_mended) {
    return repeat(40, Range(0, 2), [=](std::int64_t half) {
      for (std::int64_t i = half * kMi / 2; i < (half + 1) * kMi / 2; ++i) ++counts(half, keys(i));
    });
  }
  // A Kokkos with only the Serial back end would leave the lock out of its own atomics.
  repeat(40, Range(0, kMi), [=](std::int64_t i) {
    __atomic_fetch_add(&counts(0, keys(i)), 1, __ATOMIC_RELAXED);  // [atomic]
  });
}

void subviews() {
  const Array<double**> rows("rows", kMi / 16, 2);
  // Kokkos stops counting for the Views in a functor, but not for those that it points to.
  const auto add = [](const auto& all) {
    repeat(800, Range(0, kMi / 16),
           [&](std::int64_t i) { Kokkos::subview(all, i, Kokkos::ALL)(0) += 1; });
  };
  using Unmanaged = Kokkos::View<double**, Kokkos::LayoutRight, Kokkos::HostSpace,
                                 Kokkos::MemoryTraits<Kokkos::Unmanaged>>;
  g_is_mended ? add(Unmanaged(rows)) : add(rows);
}

void tiles(int side, int launches) {
  const Array<double**> field("field", side, side);
  using Grid = Kokkos::MDRangePolicy<Host, Kokkos::Rank<2>>;
  const int tile = g_is_mended ? side / 2 : 1;
  repeat(launches, Grid({0, 0}, {side, side}, {tile, tile}),
         [=](int i, int j) { field(i, j) += 1; });
}

void small_grid() { tiles(128, 2000); }

/// Its launches are so long that even sanitized tools take no share of them.
void large_grid() { tiles(512, 400); }

void teams() {
  constexpr int kCount = 1 << 14;
  const Doubles data("data", kCount);
  using Teams = Kokkos::TeamPolicy<Host>;
  if (g_is_mended) return repeat(100, Range(0, kCount), [=](std::int64_t i) { data(i) += 1; });
  const int size = Host().concurrency() > 1 ? 2 : 1;
  repeat(100, Teams(kCount / size, size), [=](const Teams::member_type& team) {
    data(team.league_rank() * size + team.team_rank()) += 1;
  });
}

template <class Number>
inline void polynomials(const Number& in, Number& out) {
  Number x = in;
  x *= 0.1 + x * (0.2 + x * (0.1 + x * (0.05 + x * (0.02 + x * (0.01 + x * 0.005)))));
  out = x * (0.1 + x * (0.2 + x * (0.1 + x * (0.05 + x * (0.02 + x * (0.01 + x * 0.005))))));
}

void scalar() {
  constexpr int kCount = 1 << 15;
  const Doubles in("in", kCount);
  const Doubles out("out", kCount);
  Kokkos::deep_copy(in, 0.5);
  if (g_is_mended) {
    using Four [[gnu::vector_size(32)]] = double;  // At once only with -march=native.
    return repeat(2000, Range(0, kCount / 4), [=](std::int64_t i) {
      polynomials(*reinterpret_cast<Four*>(&in(4 * i)), *reinterpret_cast<Four*>(&out(4 * i)));
    });
  }
  repeat(2000, Range(0, kCount), [=](std::int64_t i) {
    polynomials(in(i), out(i));
    asm volatile("");  // Whatever the compiler, it stays scalar.
  });
}

void divisions() {
  const Doubles data("data", 1024);
  repeat(100, Range(0, 1024), [=](std::int64_t i) {
    double x = data(i) + 1;
    for (int step = 0; step < 400; ++step) x = 3 / (x + 1);  // [division]
    data(i) = x;
    asm volatile("");  // Whatever the compiler, it stays scalar.
  });
}

void powers() {
  const Doubles data("data", 16384);
  repeat(300, Range(0, 16384), [=](std::int64_t i) {
    const double base = data(i) + 1.5;
    data(i) = std::pow(base, 0.3) - 1;  // [power]
  });
}

}  // namespace

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const std::map<std::string, void (*)()> scenarios{{"triad", triad},
                                                    {"parts", parts},
                                                    {"small", small},
                                                    {"huge-pages", huge_pages},
                                                    {"column", column},
                                                    {"chase", chase},
                                                    {"atomics", histogram},
                                                    {"divisions", divisions},
                                                    {"reference-counts", subviews},
                                                    {"small-tiles", small_grid},
                                                    {"many-small-tiles", large_grid},
                                                    {"small-teams", teams},
                                                    {"scalar-loop", scalar},
                                                    {"powers", powers},
                                                    {"pinned", pinned},
                                                    {"many-callers", many_callers}};
  g_is_mended = argc > 2;
  scenarios.at(argv[1])();
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
