// Kokkos programs with one planted fault each, for any back end. The first argument picks one, and
// a second word `cured` picks its twin without the fault.
#include <Kokkos_Core.hpp>
#include <climits>
#include <cstdio>
#include <cstring>
#include <limits>
#include <string>
#include <vector>

#ifdef KP_WITH_MPI
#include <mpi.h>
#endif

namespace planted {

using Kokkos::parallel_for;
using Kokkos::Profiling::popRegion;
using Kokkos::Profiling::pushRegion;
using Vector = Kokkos::View<double*>;
using HostVector = Kokkos::View<double*, Kokkos::HostSpace>;
using OnHost = Kokkos::RangePolicy<Kokkos::DefaultHostExecutionSpace>;

constexpr int kSize = 1001;
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

template <class T>
Kokkos::View<T*> unwritten(const std::string& label, int size = kSize) {
  return Kokkos::View<T*>(Kokkos::view_alloc(Kokkos::WithoutInitializing, label), size);
}

/// Ten steps of two kernels. In the eighth, `divide` divides `top` by 0 at one index.
template <class T>
void divide(bool is_cured, T top, int size = kSize) {
  const Kokkos::View<T*> mass("mass", size);
  const Kokkos::View<T*> speed("speed", size);
  const int bad = size - 984;
  pushRegion("solve");
  for (int step = 1; step <= 10; ++step) {
    const bool is_bad = step == 8 && !is_cured;
    pushRegion("step");
    parallel_for(
        "weigh", size, KOKKOS_LAMBDA(int i) { mass(i) = is_bad && i == bad ? T(0) : T(step); });
    parallel_for(
        "divide", size, KOKKOS_LAMBDA(int i) { speed(i) += top / mass(i); });
    popRegion();
  }
  popRegion();
}

void nan_from_host(bool is_cured) {
  const HostVector field("field", kSize);
  for (int step = 1; step <= 3; ++step) {
    parallel_for("first", OnHost(0, kSize), [=](int i) { field(i) += 1; });
    if (step == 2 && !is_cured) field(5) = kNan;
    parallel_for("second", OnHost(0, kSize), [=](int i) { field(i) *= 2; });
  }
}

void nan_from_copy(bool is_cured) {
  std::vector<double> input(kSize, 1);
  if (!is_cured) input[9] = kNan;
  const Vector field("field", kSize);
  Kokkos::deep_copy(field, HostVector(input.data(), kSize));
}

void nan_without_labels(bool is_cured) {
  Vector sound;
  Vector spoilt;
  Kokkos::resize(sound, kSize);
  Kokkos::resize(spoilt, kSize);
  const double bottom = is_cured ? 1 : 0;
  double sum = 0;
  Kokkos::parallel_reduce(
      kSize, KOKKOS_LAMBDA(int i, double& part) { part += spoilt(i) = sound(i) / bottom; }, sum);
}

struct Particle {
  int id;
  int cell;
  double x;
  const double* neighbour;
};

void nan_among_others(bool is_cured, bool is_float) {
  const Kokkos::View<Particle*> particles("particles", kSize);
  auto* floats = static_cast<float*>(Kokkos::kokkos_malloc("raw", 1000 * sizeof(float)));
  const double top = is_cured ? 0 : 1;
  parallel_for(
      "move", 1000, KOKKOS_LAMBDA(int i) {
        particles(i) = {-1, INT_MAX, !is_float && i == 2 ? top / (i - 2 + 1 - top) : 0.1 * i,
                        nullptr};
        floats[i] = is_float && i == 501 ? float(top / (i - 501 + 1 - top)) : 0.1F * float(i);
      });
  Kokkos::fence();
  Kokkos::kokkos_free(floats);
}

/// Bits that a NaN has too, in all the places where programs keep them.
void look_alikes() {
  const Kokkos::View<int*> ints("ints", kSize);
  const Kokkos::View<std::int64_t*> longs("longs", kSize);
  const Vector packed("packed", kSize);
  const Kokkos::View<Particle*> particles("particles", kSize);
  auto* raw = static_cast<std::uint64_t*>(Kokkos::kokkos_malloc("raw", kSize * sizeof(double)));
  parallel_for(
      "store", kSize, KOKKOS_LAMBDA(int i) {
        ints(i) = i % 3 == 0 ? -1 : i % 3 == 1 ? INT_MAX : 0x7fc00000;
        longs(i) = i % 2 == 0 ? -1 : 0x7ff8000000000000;
        const std::int64_t integer = i % 2 == 0 ? -1 - i : INT64_MAX;
        memcpy(&packed(i), &integer, sizeof(double));
        particles(i) = {INT_MAX, -1, 1.7e308, nullptr};
        // Doubles near 1, of which one has a float's NaN for its low half.
        raw[i] = 0x3ff0000000000000 | (i == 500 ? 0x7fc00000U : unsigned(i) * 2654435761U);
      });
  Kokkos::fence();
  Kokkos::kokkos_free(raw);
}

/// The loop that writes `ghosts` stops one short.
template <class T>
void read_unwritten(bool is_cured, bool computes) {
  const auto ghosts = unwritten<T>("ghosts");
  const auto spare = unwritten<T>("spare");
  const Kokkos::View<T*> flux("flux", 10);
  parallel_for(
      "write", is_cured ? kSize : kSize - 1, KOKKOS_LAMBDA(int i) { ghosts(i) = T(i); });
  parallel_for(
      "read", 10, KOKKOS_LAMBDA(int i) {
        flux(i) = computes ? 2 * ghosts(kSize - 10 + i) : ghosts(kSize - 10 + i);
      });
  // None of this reads an element that it should not.
  const Kokkos::View<T*> by_copy("by copy", kSize);
  const Kokkos::View<T*> by_kernel("by kernel", kSize);
  Kokkos::deep_copy(by_copy, spare);
  parallel_for(
      "copy", kSize, KOKKOS_LAMBDA(int i) { by_kernel(i) = spare(i); });
  auto grown = unwritten<T>("grown");
  Kokkos::resize(grown, 2 * kSize);
  Kokkos::deep_copy(Kokkos::create_mirror(spare), spare);
}

void add_to_unwritten(bool is_cured) {
  const auto total = unwritten<double>("total");
  if (is_cured) Kokkos::deep_copy(total, 0.0);
  parallel_for(
      "add", 1, KOKKOS_LAMBDA(int) { total(3) += 1; });
}

/// `change` is how this run differs from the usual one.
void relax(const std::string& change) {
  const Vector field("field", kSize);
  const Kokkos::View<float*> coarse("coarse", kSize);
  const Kokkos::View<int*> counts("counts", kSize);
  const Kokkos::View<std::int64_t*> ids("ids", kSize);
  const auto scratch = unwritten<double>("scratch");
  const Kokkos::View<double**> table("table", 7, 13);
  const Kokkos::View<Particle*> particles("particles", kSize);
  const Kokkos::View<std::uintptr_t*> addresses("addresses", kSize);
  const Kokkos::View<Vector*, Kokkos::HostSpace> views("views", 1);
  views(0) = field;
  const auto mirror = Kokkos::create_mirror_view(field);
  for (int step = 1; step <= (change == "shorter" ? 9 : 10); ++step) {
    const bool is_now = step == 6;
    const double nudge = change == "rounding" ? 1e-15 : change == "value" && is_now ? 1e-3 : 0;
    const bool swaps = change == "order";
    Kokkos::deep_copy(mirror, field);
    mirror(3) = change == "input" && is_now ? 5 : 4;
    if (change == "kernel" && is_now) parallel_for("limit", 1, KOKKOS_LAMBDA(int){});
    parallel_for(
        "index", kSize, KOKKOS_LAMBDA(int i) {
          counts(swaps ? kSize - 1 - i : i) = i + step;
          ids(i) = -i * step;
          particles(i) = {i, step, 0, &field(i)};
          addresses(i) = reinterpret_cast<std::uintptr_t>(&field(i));
          if (i < 91) table(i / 13, i % 13) = i * step;
          if (i < 10) scratch(i) = step;
        });
    Kokkos::deep_copy(field, mirror);
    parallel_for(
        "relax", kSize, KOKKOS_LAMBDA(int i) {
          field(i) = 0.5 * field(i) + i + (i == 1 ? nudge : 0);
          coarse(i) = float(step - i);
        });
  }
  views(0) = Vector();
}

void crash(bool is_cured) {
  const Vector field("field", kSize);
  const std::int64_t stride = is_cured ? 0 : std::int64_t{1} << 36;
  for (int step = 1; step <= 3; ++step) {
    parallel_for(
        "before", kSize, KOKKOS_LAMBDA(int i) { field(i) += 1; });
    parallel_for(
        "scatter", kSize, KOKKOS_LAMBDA(int i) { field.data()[i + (step / 3) * stride] = 1; });
    parallel_for(
        "after", kSize, KOKKOS_LAMBDA(int i) { field(i) += 1; });
  }
  Kokkos::fence();
}

void nest(bool is_cured, bool makes_inside) {
  const Kokkos::View<HostVector*, Kokkos::HostSpace> outer("outer", 4);
  if (makes_inside && !is_cured) {
    parallel_for("build", OnHost(0, 4), [&](int i) { outer(i) = HostVector("inner", 10); });
  } else {
    for (int i = 0; i < 4; ++i) outer(i) = HostVector("inner", 10);
  }
  for (int i = 0; i < 4 && (is_cured || makes_inside); ++i) outer(i) = HostVector();
}

/// Prints whether the tools left alone a block that has no header.
void bare_block() {
  constexpr std::size_t kBytes = 4096;
  const Kokkos::HostSpace space;
  auto* words = static_cast<std::uint64_t*>(space.allocate("bare", kBytes));
  const volatile std::uint64_t* middle = &words[100];
  std::puts(*middle >> 48U == 0x7ff2 ? "filled" : "untouched");
  for (std::size_t i = 0; i < kBytes / 8; ++i) std::memcpy(&words[i], &kNan, 8);
  parallel_for("idle", 1, KOKKOS_LAMBDA(int){});
  Kokkos::fence();
  space.deallocate("bare", words, kBytes);
}

#ifdef KP_WITH_MPI
/// Rank 1 makes a NaN, and sends it to rank 0.
void nan_by_message(bool is_cured) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const HostVector edge("edge", kSize);
  const HostVector halo("halo", kSize);
  const double zero = rank == 1 && !is_cured ? 0 : 1;
  parallel_for("pack", OnHost(0, kSize), [=](int i) { edge(i) = i == 4 ? zero / zero : 1; });
  MPI_Sendrecv(edge.data(), kSize, MPI_DOUBLE, 1 - rank, 0, halo.data(), kSize, MPI_DOUBLE,
               1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

#ifdef KOKKOS_ENABLE_CUDA
/// `how` the buffer is written and then waited for. MPI need not know of CUDA.
void send_from_gpu(const std::string& how) {
  const Kokkos::View<double*, Kokkos::CudaUVMSpace> edge("edge", kSize);
  const Kokkos::View<double*, Kokkos::CudaHostPinnedSpace> staged("staged", kSize);
  const Vector interior("interior", kSize);
  const auto streams = Kokkos::Experimental::partition_space(Kokkos::Cuda(), 1, 1);
  const auto on = [&](int stream) { return Kokkos::RangePolicy(streams[stream], 0, kSize); };
  const Kokkos::Array<double, 100>
      weights{};  // Makes a functor too large for a launch's arguments.
  std::vector<double> received(kSize);
  const bool copies = how == "copy" || how == "copy-fenced";
  for (int step = 1; step <= 3; ++step) {
    if (how == "large") {
      parallel_for(
          "pack", on(0), KOKKOS_LAMBDA(int i) { edge(i) = step + weights[i % 100]; });
    } else {
      parallel_for(
          "pack", on(0), KOKKOS_LAMBDA(int i) { edge(i) = step; });
    }
    if (copies) Kokkos::deep_copy(streams[0], staged, edge);
    if (how == "cured" || how == "copy-fenced" || how == "reader") streams[0].fence();
    if (how == "other-stream") streams[1].fence();
    if (how == "cuda-waits") cudaStreamSynchronize(streams[0].cuda_stream());
    if (how == "reader")
      parallel_for(
          "read", on(1), KOKKOS_LAMBDA(int i) { interior(i) = edge(i); });
    parallel_for(
        "interior", on(1), KOKKOS_LAMBDA(int i) { interior(i) += 1; });
    MPI_Sendrecv(copies ? staged.data() : edge.data(), kSize, MPI_DOUBLE, 0, 0, received.data(),
                 kSize, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    Kokkos::fence();
  }
}
#endif
#endif

void run(const std::string& name, const std::string& variant) {
  const bool is_cured = variant == "cured";
  if (name == "nan") divide<double>(is_cured, 0);
  if (name == "large-nan") divide<double>(is_cured, 0, 1'500'001);
  if (name == "float-nan") divide<float>(is_cured, 0);
  if (name == "infinity") divide<double>(is_cured, 1);
  if (name == "float-infinity") divide<float>(is_cured, 1);
  if (name == "host-nan") nan_from_host(is_cured);
  if (name == "unlabelled") nan_without_labels(is_cured);
  if (name == "copied-nan") nan_from_copy(is_cured);
  if (name == "struct-infinity") nan_among_others(is_cured, false);
  if (name == "raw-infinity") nan_among_others(is_cured, true);
  if (name == "look-alikes") look_alikes();
  if (name == "unwritten") read_unwritten<double>(is_cured, true);
  if (name == "unwritten-float") read_unwritten<float>(is_cured, true);
  if (name == "unwritten-moved") read_unwritten<double>(is_cured, false);
  if (name == "unwritten-sum") add_to_unwritten(is_cured);
  if (name == "relax") relax(variant);
  if (name == "crash") crash(is_cured);
  if (name == "made-inside") nest(is_cured, true);
  if (name == "freed-inside") nest(is_cured, false);
  if (name == "bare-block") bare_block();
#ifdef KP_WITH_MPI
  if (name == "message") nan_by_message(is_cured);
#ifdef KOKKOS_ENABLE_CUDA
  if (name == "send") send_from_gpu(variant);
#endif
#endif
}

}  // namespace planted

int main(int argc, char** argv) {
  const std::string name = argv[1];
  const std::string variant = argc > 2 ? argv[2] : "";
#ifdef KP_WITH_MPI
  const bool uses_mpi = name == "message" || name == "send";
  if (uses_mpi) MPI_Init(&argc, &argv);
#endif
  Kokkos::initialize(argc, argv);
  planted::run(name, variant);
  Kokkos::finalize();
#ifdef KP_WITH_MPI
  if (uses_mpi) MPI_Finalize();
#endif
  std::puts("came to the end");
}
