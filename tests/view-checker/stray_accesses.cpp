// Kokkos programs that reach outside a View, and sound ones that come close, for any back end.
#include <sys/mman.h>
#include <unistd.h>

#include <Kokkos_Core.hpp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <thread>
#include <vector>

namespace planted {

using Kokkos::parallel_for;
using HostVector = Kokkos::View<double*, Kokkos::HostSpace>;
using OnHost = Kokkos::RangePolicy<Kokkos::DefaultHostExecutionSpace>;
using Words = std::vector<std::string>;

constexpr int kSize = 1001;

HostVector unwritten(const std::string& label, std::size_t size) {
  return HostVector(Kokkos::view_alloc(Kokkos::WithoutInitializing, label), size);
}

/// In the last of `steps`, one access goes to `index` of "field". `how` is `read` or `write`, which
/// a kernel does, `compare`, which leaves no trace of the value, or `host-read` or `host-write`.
template <class T>
void reach(const std::string& how, int index, int steps) {
  const Kokkos::View<T*> other("other", kSize);
  const Kokkos::View<T*> field("field", kSize);
  const Kokkos::View<T*> result("result", kSize);
  T* const data = field.data();
  const bool writes = how == "write";
  const bool compares = how == "compare";
  const bool is_on_host = how.compare(0, 4, "host") == 0;
  for (int step = 1; step <= steps; ++step) {
    const int at = step == steps ? index : 0;
    parallel_for(
        "before", kSize, KOKKOS_LAMBDA(int i) { other(i) += 1; });
    if (how == "host-write") data[at] = 7;                 // host writes
    if (how == "host-read") result(1) = 2 * data[at] + 1;  // host reads
    parallel_for(
        "reach", is_on_host ? 0 : kSize, KOKKOS_LAMBDA(int i) {
          if (i != kSize - 1) return;
          if (writes) data[at] = 7;                                              // kernel writes
          if (!writes) result(i) = compares ? data[at] == 3 : 2 * data[at] + 1;  // kernel reads
        });
    parallel_for(
        "after", kSize, KOKKOS_LAMBDA(int i) { other(i) += 1; });
  }
  Kokkos::fence();
}

void dangle(const std::string& how) {
  HostVector owner("diagonal", kSize);
  double* const data = owner.data();
  if (how == "free") {
    double* volatile alias = data;
    return std::free(alias);  // frees by hand
  }
  if (how != "cured") owner = HostVector();  // frees the View
  const HostVector solution("solution", kSize);
  parallel_for("apply", OnHost(0, 10), [=](int i) {
    if (i == 3) how == "write" ? data[i] = 1 : solution(i) = data[i];  // uses it
  });
}

/// Each step's View gets the pages of the one before, which must neither stay in reach nor show.
void reuse(bool is_cured) {
  const HostVector sums("sums", 1);
  double* earlier = nullptr;
  for (int step = 0; step < 5; ++step) {
    const HostVector work("work", 300'000 - 1001 * step);
    Kokkos::deep_copy(work, 1.0);
    const double* source = step == 4 && !is_cured ? earlier : work.data();
    parallel_for("add", OnHost(0, 1), [=](int) { sums(0) += source[70'000]; });
    earlier = work.data();
  }
}

/// Appends far more than there is room for.
void overrun() {
  const HostVector first("first", kSize);
  const HostVector second("second", kSize);
  double* const data = first.data();
  parallel_for("append", OnHost(0, 5'000'000), [=](int i) { data[kSize + i] = 1; });
}

void index_by_unwritten() {
  const Kokkos::View<int*, Kokkos::HostSpace> cells(
      Kokkos::view_alloc(Kokkos::WithoutInitializing, "cells"), kSize);
  const HostVector mass("mass", kSize);
  double* const data = mass.data();
  parallel_for("deposit", OnHost(0, 1), [=](int i) { data[cells(i)] += 1; });
}

void wrap_index() {
  const HostVector field("field", kSize);
  const volatile int shift = -1;
  const auto index = static_cast<unsigned>(shift);
  double* volatile data = field.data();
  parallel_for("shift", OnHost(0, 1), [&](int) { data[index] = 1; });
}

/// More Views than can be guarded. The last gets a write past its end.
void crowd(bool is_cured) {
  std::vector<HostVector> cells(16'500);
  for (HostVector& cell : cells) cell = unwritten("cell", 4);
  const HostVector last("last", 4);
  double* const data = last.data();
  parallel_for("spill", OnHost(0, 1), [=](int) { data[is_cured ? 3 : 4] = 1; });
}

/// Only two pages of a gigabyte are touched; unless it is cured, one in the middle is read too.
template <class T>
void pool(bool is_cured) {
  constexpr std::size_t kLength = (1U << 30U) / sizeof(T);
  const Kokkos::View<T*, Kokkos::HostSpace> pool(
      Kokkos::view_alloc(Kokkos::WithoutInitializing, "pool"), kLength);
  parallel_for("take", OnHost(0, 1), [=](int) { pool(0) = pool(kLength / 4) = 1; });
  if (!is_cured) parallel_for("add", OnHost(0, 1), [=](int) { pool(kLength / 2) += 1; });
}

/// As Kokkos 3 does, for which no symbol can be found if it is linked statically.
[[gnu::noinline]] char* allocate_by_hand(const char* label, std::size_t bytes) {
  auto* start = static_cast<char*>(std::malloc(bytes + 128 + 72));
  char* block = start + 8 + (64 - reinterpret_cast<std::uintptr_t>(start + 8) % 64) % 64;
  Kokkos::Profiling::allocateData(Kokkos::Profiling::make_space_handle("Host"), label, block,
                                  bytes);
  return block;
}

void overrun_block_by_hand() {
  const HostVector field("field", kSize);
  allocate_by_hand("first", 800);
  char* block = allocate_by_hand("second", 800);
  parallel_for("spill", OnHost(0, 1), [=](int) { block[5000] = 1; });
}

void protect() {
  const HostVector field("field", 65536);
  const std::size_t page = getpagesize();
  char* inside = reinterpret_cast<char*>(field.data()) + page;
  inside -= reinterpret_cast<std::uintptr_t>(inside) % page;
  mprotect(inside, page, PROT_NONE);
  parallel_for("work", OnHost(0, 1), [=](int) { field(65535) = 1; });
  mprotect(inside, page, PROT_READ | PROT_WRITE);
}

/// As a compiler turns `if (i > 0) a[i] = a[i - 1]` into vectors.
#ifdef __x86_64__
[[gnu::target("avx2")]] void shift_with_masks(double* data) {
  using Lanes = long long __attribute__((vector_size(32)));
  const Lanes mask{0, -1, -1, -1};
  asm volatile("vmaskmovpd -8(%0), %1, %%ymm0; vmaskmovpd %%ymm0, %1, -8(%0)"
               :
               : "r"(data), "x"(mask)
               : "xmm0", "memory");
}
#endif

volatile double* g_counted = nullptr;

/// All that a watch of the edges could get in the way of. Prints `right` if none of it has failed.
void stay_inside() {
  const HostVector from("from", 100);
  const HostVector to("to", 100);
  const Kokkos::View<char*, Kokkos::HostSpace> text("a text", 40);
  const auto idle = [] { parallel_for("idle", OnHost(0, 1), [](int) {}); };
  std::array<int, 2> ends{};
  bool is_right = pipe(ends.data()) == 0;
  const auto send = [&](double value) {
    from(99) = value;
    is_right = is_right && write(ends[1], from.data(), 800) == 800 &&
               read(ends[0], to.data(), 800) == 800 && to(99) == value;
  };
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2"))
    parallel_for("shift", OnHost(0, 1), [=](int) { shift_with_masks(from.data()); });
#endif
  idle();
  send(1);
  parallel_for("send", OnHost(0, 1), [&](int) { send(2); });
  std::thread([&] { send(3); }).join();
  idle();
  std::strcpy(text.data(), "short");  // NOLINT(clang-analyzer-security.insecureAPI.strcpy)
  is_right = is_right && std::strlen(text.data()) == 5 && text.label() == "a text";
  void* raw = Kokkos::kokkos_malloc<Kokkos::HostSpace>("raw", 20);
  idle();
  Kokkos::kokkos_free<Kokkos::HostSpace>(raw);

  g_counted = to.data();
  for (const bool blocks_all : {false, true}) {
    struct sigaction action {};
    action.sa_handler = [](int) { *g_counted = *g_counted + (getppid() > 0 ? 1 : 0); };
    if (blocks_all) sigfillset(&action.sa_mask);
    sigaction(SIGWINCH, &action, nullptr);
    parallel_for("signal", OnHost(0, 1), [](int) { raise(SIGWINCH); });
  }
  std::puts(is_right && to(0) == 2 ? "right" : "wrong");
}

void run(const Words& words) {
  const std::string& name = words[0];
  const bool is_cured = words.back() == "cured";
  if (name == "double" || name == "int") {
    (name == "int" ? reach<int> : reach<double>)(words[1], std::stoi(words[2]),
                                                 words.size() > 3 ? std::stoi(words[3]) : 1);
  }
  if (name == "dangle") dangle(words[1]);
  if (name == "reuse") reuse(is_cured);
  if (name == "overrun") overrun();
  if (name == "unwritten-index") index_by_unwritten();
  if (name == "wrapped-index") wrap_index();
  if (name == "crowd") crowd(is_cured);
  if (name == "pool") pool<double>(is_cured);
  if (name == "float-pool") pool<float>(is_cured);
  if (name == "by-hand") overrun_block_by_hand();
  if (name == "protect") protect();
  if (name == "inside") stay_inside();
}

}  // namespace planted

int main(int argc, char** argv) {
  const planted::Words words(argv + 1, argv + argc);
  Kokkos::initialize(argc, argv);
  planted::run(words);
  Kokkos::finalize();
  std::puts("came to the end");
}
