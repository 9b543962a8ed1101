// Kokkos programs with one planted fault each, for any back end. The first argument picks one, and
// a second word `cured` picks its twin without the fault.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <Kokkos_Core.hpp>
#include <array>
#include <cfenv>
#include <climits>
#include <cmath>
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

double made_nan() {
  const volatile double zero = 0;
  return zero / zero;  // NOLINT(misc-redundant-expression)
}

void nan_from_host(bool is_cured, bool is_made) {
  const HostVector field("field", kSize);
  for (int step = 1; step <= 3; ++step) {
    parallel_for("first", OnHost(0, kSize), [=](int i) { field(i) += 1; });
    if (step == 2 && !is_cured) field(5) = is_made ? made_nan() : kNan;
    const HostVector innocent("innocent", kSize);
    parallel_for("second", OnHost(0, kSize), [=](int i) { field(i) *= 2; });
  }
}

void nan_from_copy(bool is_cured) {
  std::vector<double> input(kSize, 1);
  const Vector field("field", kSize);
  if (!is_cured) input[9] = made_nan();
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

/// A row is packed whole, with two corners that were never written. Only the fault uses them.
void pack_halo(bool is_cured) {
  const auto u = unwritten<double>("u", 100);
  const Vector packed("packed", 10);
  parallel_for(
      "interior", 98, KOKKOS_LAMBDA(int i) { u(i + 1) = i; });
  parallel_for(
      "pack", 10, KOKKOS_LAMBDA(int i) { packed(i) = u(i); });
  double flux = 0;
  Kokkos::parallel_reduce(
      "flux", 9, KOKKOS_LAMBDA(int i, double& sum) { sum += packed(i + (is_cured ? 1 : 0)); },
      flux);
  std::printf("%g\n", flux);
}

/// Half of the elements keep what they start from.
void search(const std::string& how) {
  const double none = how[0] == 'n' ? kNan : std::numeric_limits<double>::infinity();
  const Vector least("least", kSize);
  const Vector kept("kept", kSize);
  for (int step = 1; step <= 3; ++step) {
    if (how.find("kernel") == std::string::npos) {
      Kokkos::deep_copy(least, none);
    } else {
      parallel_for(
          "reset", kSize, KOKKOS_LAMBDA(int i) { least(i) = none; });
    }
    parallel_for(
        "search", kSize / 2, KOKKOS_LAMBDA(int i) {
          least(i) = i % 2 == 0 ? fmin(least(i), 3.0) : least(i) < 3 ? least(i) : 3;
        });
    parallel_for(
        "keep", kSize, KOKKOS_LAMBDA(int i) { kept(i) = least(i); });
  }
  const auto result = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), kept);
  std::printf("least %g, of %g\n", result(0), result(1));
}

/// NaN stands for missing data. Prints the bits of all that is made of it.
void handle_missing_data() {
  const HostVector data("data", 4);
  const HostVector results("results", 5);
  const Kokkos::View<float*, Kokkos::HostSpace> plotted("plotted", 4);
  const Kokkos::View<Particle*, Kokkos::HostSpace> particles("particles", 1);
  const HostVector ghosts(Kokkos::view_alloc(Kokkos::WithoutInitializing, "ghosts"), 4);
  const Kokkos::View<float*, Kokkos::HostSpace> plotted_ghosts("plotted ghosts", 4);
  const volatile double none = 0;
  const double zero = none;
  parallel_for("mark", OnHost(0, 1), [=](int) { results(4) = -kNan; });
  Kokkos::deep_copy(data, kNan);
  for (int step = 1; step <= 2; ++step) {
    parallel_for("use", OnHost(0, 1), [=](int) {
      results(0) = std::pow(data(0), zero);
      results(1) = std::hypot(data(1), HUGE_VAL + zero);
      results(2) = std::fmin(data(2), zero);
      results(3) = -data(3);
      plotted(0) = static_cast<float>(data(0));
      plotted_ghosts(0) = static_cast<float>(ghosts(0));
      particles(0).x = data(1);
    });
  }
  for (const double value : {data(0), results(0), results(1), results(2), results(3), results(4),
                             double{plotted(0)}, particles(0).x}) {
    unsigned long long bits = 0;
    std::memcpy(&bits, &value, sizeof(bits));
    std::printf("%llx\n", bits);
  }
}

/// As LAMMPS does, it copies more of an array from the heap than it has written.
void copy_remains() {
  const Kokkos::View<int*, Kokkos::HostSpace> stencil("stencil", 64);
  for (int turn = 0; turn < 2; ++turn) {
    auto* volatile entries = static_cast<int*>(std::malloc(64 * sizeof(int)));
    if (turn == 0) std::fill_n(entries, 64, getpid());
    if (turn == 1) std::memcpy(stencil.data(), entries, 64 * sizeof(int));
    std::free(entries);
  }
  parallel_for("idle", 1, KOKKOS_LAMBDA(int){});
}

/// The caller fills `y` with NaN, as it may, since `beta` is 0.
void multiply(bool is_cured) {
  const Vector y("y", kSize);
  Kokkos::deep_copy(y, kNan);
  const volatile double given = 0;
  const double beta = given;
  parallel_for(
      "multiply", kSize, KOKKOS_LAMBDA(int i) { y(i) = is_cured ? i : beta * y(i) + i; });
}

void print_flags() {
  const HostVector field("field", kSize);
  const auto raised_after_kernel = [&] {
    parallel_for("work", OnHost(0, 1), [=](int i) { field(i) = 1; });
    return std::fetestexcept(FE_INVALID) != 0;
  };
  const volatile double unused = made_nan();
  static_cast<void>(unused);
  const bool raised = raised_after_kernel();
  std::feclearexcept(FE_ALL_EXCEPT);
  std::printf("raised %d, and after clearing %d\n", int{raised}, int{raised_after_kernel()});
}

void normalise(bool is_cured) {
  const Vector field("field", kSize);
  const double shift = is_cured ? 1 : 0;
  double norm = 0;
  Kokkos::parallel_reduce(
      "norm", kSize, KOKKOS_LAMBDA(int i, double& sum) { sum += field(i) / (field(i) + shift); },
      norm);
  std::printf("%g\n", norm);
}

void give_up(bool has_unwritten_integers) {
  const Vector field("field", kSize);
  const auto cells =
      has_unwritten_integers ? unwritten<int>("cells") : Kokkos::View<int*>("cells", 9);
  parallel_for("idle", 1, KOKKOS_LAMBDA(int){});
  std::abort();
}

/// Starts itself anew to abort, as GoogleTest does.
void expect_death() {
  divide<double>(true, 0);
  std::array<std::string, 2> words{"/proc/self/exe", "abort"};
  std::array<char*, 3> arguments{words[0].data(), words[1].data(), nullptr};
  pid_t child = 0;
  if (posix_spawn(&child, arguments[0], nullptr, nullptr, arguments.data(), environ) == 0)
    waitpid(child, nullptr, 0);
}

/// Where the Views lie, and where the checker keeps its notes on them, differs from run to run.
void share_a_label() {
  std::vector<std::string> clutter;
  for (int step = 0; step < 5; ++step) {
    std::vector<Vector> fields;
    for (int k = 0; k < 8; ++k) {
      for (int size = 300; size < 700; size += 16) clutter.emplace_back(size, ' ');
      clutter.resize(clutter.size() - static_cast<std::size_t>(getpid() >> k) % 2 * 25);
      fields.push_back(unwritten<double>("field"));
    }
    for (int k = 0; k < 8; ++k) {
      const Vector& field = fields[k];
      parallel_for(
          "fill", kSize, KOKKOS_LAMBDA(int i) { field(i) = k + i; });
    }
  }
}

void find_widest(bool is_cured) {
  const Vector scaled("scaled", kSize);
  double widest = 0;
  Kokkos::parallel_reduce(
      "widest", 10, KOKKOS_LAMBDA(int i, double& sum) { sum += is_cured ? i : 1; }, widest);
  parallel_for(
      "scale", kSize, KOKKOS_LAMBDA(int i) { scaled(i) = i / widest; });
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
  // NOLINTNEXTLINE(misc-redundant-expression)
  parallel_for("pack", OnHost(0, kSize), [=](int i) { edge(i) = i == 4 ? zero / zero : 1; });
  MPI_Sendrecv(edge.data(), kSize, MPI_DOUBLE, 1 - rank, 0, halo.data(), kSize, MPI_DOUBLE,
               1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/// Receives are posted before a kernel, and with `how` as `early` complete before it too. As
/// `other`, the wrong element is sent.
void exchange(const std::string& how) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const HostVector field("field", 16);
  const HostVector halo("halo", 1);
  const HostVector kept_halo("kept halo", 1);
  std::array<MPI_Request, 2> requests{};
  MPI_Recv_init(kept_halo.data(), 1, MPI_DOUBLE, 1 - rank, 1, MPI_COMM_WORLD, &requests[1]);
  for (int step = 1; step <= 3; ++step) {
    MPI_Irecv(halo.data(), 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, requests.data());
    MPI_Start(&requests[1]);
    const auto send = [&] {
      for (const int tag : {0, 1})
        MPI_Ssend(&field(how == "other" ? 1 : 2), 1, MPI_DOUBLE, 1 - rank, tag, MPI_COMM_WORLD);
      MPI_Barrier(MPI_COMM_WORLD);
    };
    if (how == "early") send();
    parallel_for("interior", OnHost(3, 16), [=](int i) { field(i) += 1; });
    if (how != "early") send();
    MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
    parallel_for("rim", OnHost(0, 3), [=](int i) { field(i) = halo(0) + kept_halo(0) + i; });
  }
  MPI_Request_free(&requests[1]);
}

/// Rank 1 makes a NaN, and then aborts the job or outlasts rank 0's usual patience.
void end_badly(const std::string& how) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (how == "late") {
    MPI_Finalize();
    if (rank == 1) sleep(6);
  }
  divide<double>(rank != 1, 0);
  if (how == "late") return;
  if (rank == 1) MPI_Abort(MPI_COMM_WORLD, 3);
  MPI_Barrier(MPI_COMM_WORLD);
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
  if (name == "host-nan" || name == "host-stored-nan") nan_from_host(is_cured, name == "host-nan");
  if (name == "halo") pack_halo(is_cured);
  if (name == "search") search(variant);
  if (name == "infinity-after-fill") {
    search("infinity");
    divide<double>(is_cured, 1);
  }
  if (name == "beta-zero") multiply(is_cured);
  if (name == "missing-data") handle_missing_data();
  if (name == "remains") copy_remains();
  if (name == "flags") print_flags();
  if (name == "returned-nan") normalise(is_cured);
  if (name == "no-view") parallel_for("idle", 1, KOKKOS_LAMBDA(int){});
  if (name == "death-test") expect_death();
  if (name == "abort") give_up(variant == "unwritten");
  if (name == "same-label") share_a_label();
  if (name == "widest") find_widest(is_cured);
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
  if (name == "exchange") exchange(variant);
  if (name == "end-badly") end_badly(variant);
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
  const bool uses_mpi =
      name == "message" || name == "send" || name == "exchange" || name == "end-badly";
  if (uses_mpi) MPI_Init(&argc, &argv);
#endif
  Kokkos::initialize(argc, argv);
  planted::run(name, variant);
  Kokkos::finalize();
#ifdef KP_WITH_MPI
  if (uses_mpi && variant != "late") MPI_Finalize();
#endif
  std::puts("came to the end");
}
