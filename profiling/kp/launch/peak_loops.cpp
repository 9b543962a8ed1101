#include "launch/peak_loops.hpp"

namespace kp {
namespace {

using Vector128 [[gnu::vector_size(16), gnu::may_alias]] = double;

template <class Vector>
[[gnu::always_inline]] inline void triad_in(double* a, const double* b, const double* c,
                                            std::size_t count) {
#pragma GCC unroll 4
  for (std::size_t i = 0; i < count; i += sizeof(Vector) / sizeof(double)) {
    *reinterpret_cast<Vector*>(a + i) =
        *reinterpret_cast<const Vector*>(b + i) + 3 * *reinterpret_cast<const Vector*>(c + i);
  }
}

template <class Vector>
[[gnu::always_inline]] inline double arithmetic_in() {
  constexpr int kChains = 12;  // Enough to hide the latency, and few enough for the registers.
  constexpr int kSteps = 20'000;
  const volatile double unknown = 0.5;
  const Vector half = Vector{} + unknown;
  Vector chains[kChains];  // std::array would drop the attributes.
  for (Vector& it : chains) it = Vector{} + unknown;
  for (int step = 0; step < kSteps; ++step) {
#pragma GCC unroll 12
    for (Vector& it : chains) it = it * half + half;
  }
  for (const Vector& it : chains) asm volatile("" : : "m"(it));
  return 2.0 * kChains * kSteps * sizeof(Vector) / sizeof(double);
}

#if defined(__x86_64__)
using Vector256 [[gnu::vector_size(32), gnu::may_alias]] = double;
using Vector512 [[gnu::vector_size(64), gnu::may_alias]] = double;

[[gnu::target("avx2,fma")]] void triad_256(double* a, const double* b, const double* c,
                                           std::size_t count) {
  triad_in<Vector256>(a, b, c, count);
}
[[gnu::target("avx512f")]] void triad_512(double* a, const double* b, const double* c,
                                          std::size_t count) {
  triad_in<Vector512>(a, b, c, count);
}
[[gnu::target("avx2,fma")]] double arithmetic_fused() { return arithmetic_in<double>(); }
[[gnu::target("avx2,fma")]] double arithmetic_256() { return arithmetic_in<Vector256>(); }
[[gnu::target("avx512f")]] double arithmetic_512() { return arithmetic_in<Vector512>(); }
#endif

}  // namespace

PeakLoops peak_loops() {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512f")) return {triad_512, arithmetic_fused, arithmetic_512, 512};
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    return {triad_256, arithmetic_fused, arithmetic_256, 256};
#endif
  return {triad_in<Vector128>, arithmetic_in<double>, arithmetic_in<Vector128>, 128};
}

}  // namespace kp
