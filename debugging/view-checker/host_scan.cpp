#include "host_scan.hpp"

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <cstring>

namespace kp::check {
namespace {

/// Small enough that a second pass over it comes from the fastest cache.
constexpr std::uint64_t kChunkWords = 512;
/// The processor prefetches within each page, so one core gets more by reading several side by
/// side.
constexpr std::uint64_t kStreams = 8;

// Vectors as wide as every 64-bit processor has them, and as AVX2 has.
struct NarrowLanes {
  using Words = std::uint64_t __attribute__((vector_size(16)));
  using Halves = std::uint32_t __attribute__((vector_size(16)));
  using Doubles = double __attribute__((vector_size(16)));
};
struct WideLanes {
  using Words = std::uint64_t __attribute__((vector_size(32)));
  using Halves = std::uint32_t __attribute__((vector_size(32)));
  using Doubles = double __attribute__((vector_size(32)));
};

template <class T>
[[gnu::always_inline]] inline void load(T& to, const char* data, std::uint64_t word) {
  std::memcpy(&to, data + 8 * word, sizeof(T));
}

void apply_rules(Scan& scan, const char* data, std::uint64_t first, std::uint64_t last) {
  const Rules& rules = *scan.rules;
  for (std::uint64_t at = first; at < last; ++at) {
    std::uint64_t word = 0;
    load(word, data, at);
    constexpr std::uint32_t kExponent = 0x7f800000;  // Every rule asks for these bits.
    if ((~low_half(word) & kExponent) != 0 && (~high_half(word) & kExponent) != 0) continue;
    word = without_own_mark(word, scan.own_mark);
    for (std::uint64_t index = 0; index < rules.count; ++index) {
      const Rule& rule = rules.rules[index];
      if (!rule.holds_for(word)) continue;
      scan.signs |= static_cast<Signs>(rule.sign);
      scan.moved_marks += rule.sign == kMovedMark ? 1 : 0;
    }
  }
}

template <class T>
[[gnu::always_inline]] inline void multiply_halves(T& product, const T& words) {
  product = (words & 0xffffffffU) * (words >> 32U);
}
#ifdef __x86_64__
// GCC would make three multiplications of it.
[[gnu::target("avx2")]] inline void multiply_halves(WideLanes::Words& product,
                                                    const WideLanes::Words& words) {
  using Ints = int __attribute__((vector_size(32)));
  product = reinterpret_cast<WideLanes::Words>(__builtin_ia32_pmuludq256(
      reinterpret_cast<Ints>(words), reinterpret_cast<Ints>(words >> 32U)));
}
#endif

/// Adds what the words at `places` give to the hash. `T` is a word or a vector of them.
template <class T>
[[gnu::always_inline]] inline void add_to_hash(T& hash, T& words, const T& places,
                                               Addresses addresses) {
  if (addresses != Addresses::none)
    words = words - kHighAddressesFrom < kHighAddressCount ? T{} + 1 : words;
  if (addresses == Addresses::high_and_low)
    words = words - kLowAddressesFrom < kLowAddressCount ? T{} + 1 : words;
  T product;
  multiply_halves(product, places);
  const T keyed = words + (product ^ product >> 32U);
  multiply_halves(product, keyed);
  hash += product + keyed;
}

constexpr std::uint64_t kPlaceStep = 0x9e3779b97f4a7c15;
/// The high half of 2^465. Sums leave out doubles from there on, so that squares stay finite.
constexpr std::uint32_t kHugeDouble = 0x5d000000;

template <class Lanes>
struct Loops {
  using Words = typename Lanes::Words;
  using Halves = typename Lanes::Halves;
  static constexpr std::uint64_t kWidth = sizeof(Words) / 8;

  [[gnu::always_inline]] static void spread(Halves& to, std::uint64_t word) {
    to = reinterpret_cast<Halves>(Words{} + word);
  }
  [[gnu::always_inline]] static std::uint64_t any_of(const Halves& halves) {
    std::uint64_t bits = 0;
    for (std::uint64_t lane = 0; lane < kWidth; ++lane)
      bits |= reinterpret_cast<Words>(halves)[lane];
    return bits;
  }

  /// An exponent of all ones carries into the sign bit: three instructions for a vector.
  template <std::uint64_t Chunks>
  [[gnu::always_inline]] static bool has_full_exponent(const char* data, std::uint64_t first,
                                                       std::uint64_t last, std::uint64_t mask) {
    Halves exponent;
    spread(exponent, mask);
    const Halves lowest_bit = exponent & -exponent;
    Halves carries{};
#pragma GCC unroll 2
    for (std::uint64_t at = first; at < last; at += kWidth) {
#pragma GCC unroll 8
      for (std::uint64_t chunk = 0; chunk < Chunks; ++chunk) {
        Halves halves;
        load(halves, data, at + chunk * kChunkWords);
        carries |= (halves & exponent) + lowest_bit;
      }
    }
    return (any_of(carries) & both_halves(0x80000000)) != 0;
  }

  template <std::uint64_t Chunks>
  [[gnu::always_inline]] static bool passes_a_screen(const Scan& scan, const char* data,
                                                     std::uint64_t first, std::uint64_t last) {
    Halves own;
    std::array<Halves, 2> masks;
    std::array<Halves, 2> values;
    spread(own, scan.own_mark);
    for (std::size_t index = 0; index < 2; ++index) {
      spread(masks[index], scan.rules->screens[index].mask);
      spread(values[index], scan.rules->screens[index].value);
    }
    Halves hits{};
#pragma GCC unroll 2
    for (std::uint64_t at = first; at < last; at += kWidth) {
#pragma GCC unroll 8
      for (std::uint64_t chunk = 0; chunk < Chunks; ++chunk) {
        Halves halves;
        load(halves, data, at + chunk * kChunkWords);
        hits |= reinterpret_cast<Halves>(
            (((halves & masks[0]) == values[0]) | ((halves & masks[1]) == values[1])) &
            ~(halves == own));
      }
    }
    return any_of(hits) != 0;
  }

  /// Of these words, and of those at the same places in the chunks that follow.
  template <std::uint64_t Chunks>
  [[gnu::always_inline]] static void find_signs(Scan& scan, const char* data, std::uint64_t first,
                                                std::uint64_t last) {
    if ((!is_floating(scan.element) ||
         has_full_exponent<Chunks>(data, first, last, scan.rules->screens[0].mask)) &&
        passes_a_screen<Chunks>(scan, data, first, last)) {
      apply_rules(scan, data, first, last + (Chunks - 1) * kChunkWords);
    }
  }

  [[gnu::always_inline]] static std::uint64_t hash(const char* data, std::uint64_t first,
                                                   std::uint64_t last, Addresses addresses) {
    Words places;
    for (std::uint64_t lane = 0; lane < kWidth; ++lane)
      places[lane] = (first + lane + 1) * kPlaceStep;
    Words hashes{};
    for (std::uint64_t at = first; at < last; at += kWidth, places += kWidth * kPlaceStep) {
      Words words;
      load(words, data, at);
      __builtin_prefetch(data + 8 * (at + kChunkWords));  // Or memory would idle meanwhile.
      add_to_hash(hashes, words, places, addresses);
    }
    std::uint64_t sum = 0;
    for (std::uint64_t lane = 0; lane < kWidth; ++lane) sum += hashes[lane];
    return sum;
  }

  [[gnu::always_inline]] static void add_doubles(Sums& sums, const char* data, std::uint64_t first,
                                                 std::uint64_t last) {
    using Doubles = typename Lanes::Doubles;
    constexpr std::uint64_t kNoSign = ~std::uint64_t{0} >> 1U;
    Doubles values{};
    Doubles magnitudes{};
    Doubles squares{};
    for (std::uint64_t at = first; at < last; at += kWidth) {
      Words words;
      load(words, data, at);
      words &= -(((words & kNoSign) - (std::uint64_t{kHugeDouble} << 32U)) >> 63U);
      const auto value = reinterpret_cast<Doubles>(words);
      values += value;
      magnitudes += reinterpret_cast<Doubles>(words & kNoSign);
      squares += value * value;
    }
    for (std::uint64_t lane = 0; lane < kWidth; ++lane)
      sums.add({values[lane], magnitudes[lane], squares[lane]});
  }

  /// Returns where it stopped: less than a vector before `last`.
  [[gnu::always_inline]] static std::uint64_t run(Scan& scan, const char* data, std::uint64_t first,
                                                  std::uint64_t last) {
    last -= (last - first) % kWidth;
    if (scan.wants_sums && scan.element == Element::float64)
      add_doubles(scan.sums, data, first, last);
    if (scan.rules != nullptr && !scan.wants_hash) {
      for (; last - first >= kStreams * kChunkWords; first += kStreams * kChunkWords)
        find_signs<kStreams>(scan, data, first, first + kChunkWords);
    }
    for (std::uint64_t at = first; at < last; at += kChunkWords) {
      const std::uint64_t end = std::min(at + kChunkWords, last);
      if (scan.rules != nullptr) find_signs<1>(scan, data, at, end);
      if (scan.wants_hash) scan.hash += hash(data, at, end, scan.addresses);
    }
    return last;
  }
};

#ifdef __x86_64__
[[gnu::target("avx2")]] std::uint64_t run_with_avx2(Scan& scan, const char* data,
                                                    std::uint64_t first, std::uint64_t last) {
  return Loops<WideLanes>::run(scan, data, first, last);
}
#endif

std::uint64_t run_with_vectors(Scan& scan, const char* data, std::uint64_t first,
                               std::uint64_t last) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return run_with_avx2(scan, data, first, last);
#endif
  return Loops<NarrowLanes>::run(scan, data, first, last);
}

/// Whether a number counts is read from its bits, since comparing a mark would raise a trap.
template <class Number, class Bits, class Counts>
void add_up(Sums& sums, const char* from, const char* to, Counts counts) {
  Sums own;
  for (; from < to; from += sizeof(Number)) {
    Bits bits = 0;
    std::memcpy(&bits, from, sizeof(bits));
    if (!counts(bits)) bits = 0;
    Number number = 0;
    std::memcpy(&number, &bits, sizeof(bits));
    const auto value = static_cast<double>(number);
    own.add({value, std::fabs(value), value * value});
  }
  sums.add(own);
}

void add_sums(Scan& scan, const char* from, const char* to) {
  if (scan.element == Element::float64) {
    add_up<double, std::uint64_t>(scan.sums, from, to, [](std::uint64_t bits) {
      return (high_half(bits) & 0x7fffffffU) < kHugeDouble;
    });
  } else if (scan.element == Element::float32) {
    add_up<float, std::uint32_t>(
        scan.sums, from, to, [](std::uint32_t bits) { return (bits & 0x7fffffffU) < 0x7f000000U; });
  } else if (scan.element == Element::int32) {
    add_up<std::int32_t, std::int32_t>(scan.sums, from, to,
                                       [](std::int32_t bits) { return bits < 0x7f800000; });
  } else {
    add_up<std::int64_t, std::uint64_t>(scan.sums, from, to, [](std::uint64_t bits) {
      return bits + (1ULL << 40U) < (1ULL << 41U);
    });
  }
}

}  // namespace

void scan_words(Scan& scan, std::uint64_t first, std::uint64_t last) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto* data = reinterpret_cast<const char*>(scan.span.start);
  std::fenv_t programs_own{};
  if (scan.wants_sums) std::feholdexcept(&programs_own);
  const std::uint64_t start = first;
  first = run_with_vectors(scan, data, first, last);
  if (scan.wants_sums) {
    add_sums(scan, data + 8 * (scan.element == Element::float64 ? first : start), data + 8 * last);
    std::fesetenv(&programs_own);
  }
  if (scan.rules != nullptr) apply_rules(scan, data, first, last);
  for (; scan.wants_hash && first < last; ++first) {
    std::uint64_t word = 0;
    load(word, data, first);
    add_to_hash(scan.hash, word, (first + 1) * kPlaceStep, scan.addresses);
  }
}

}  // namespace kp::check
