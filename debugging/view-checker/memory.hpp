// What the checks need of a kind of memory, whether the CPU or a GPU does the work.
#pragma once

#include <cstdint>
#include <vector>

#include "formats/check/element.hpp"
#include "patterns.hpp"

namespace kp::check {

/// A run of 64-bit words.
struct Span {
  std::uintptr_t start = 0;
  std::uint64_t words = 0;

  std::uintptr_t end() const { return start + 8 * words; }
};
inline Span span_between(std::uintptr_t start, std::uintptr_t end) {
  return {start, (end - start) / 8};
}

/// The words that a hash takes for addresses, which differ from run to run.
enum class Addresses : std::uint8_t {
  none,
  high,
  high_and_low,  ///< The heap of a program that is not position-independent lies below 4 GiB.
};
inline constexpr std::uint64_t kHighAddressesFrom = 0x5500ULL << 32U;
inline constexpr std::uint64_t kHighAddressCount = (1ULL << 48U) - kHighAddressesFrom;
inline constexpr std::uint64_t kLowAddressesFrom = 1ULL << 22U;
inline constexpr std::uint64_t kLowAddressCount = (1ULL << 32U) - kLowAddressesFrom;

/// One pass over one View: what is asked, and then what was found.
struct Scan {
  Span span;
  Element element = Element::unknown;
  const Rules* rules = nullptr;  ///< Null to look for nothing.
  std::uint64_t own_mark = 0;
  bool wants_hash = false;
  Addresses addresses = Addresses::none;
  bool wants_sums = false;

  Signs signs = 0;
  std::uint64_t moved_marks = 0;
  /// A sum over the words, of each mixed with its place; so any split of the work gives the same.
  std::uint64_t hash = 0;
  Sums sums = {};
};

class Memory {
 public:
  virtual ~Memory() = default;

  /// The bytes from `block` to the end of what its allocator handed out; 0 if that is not known.
  virtual std::uint64_t room_at(std::uintptr_t block) = 0;
  /// False if the bytes cannot be read; no address makes it crash.
  virtual bool read(std::uintptr_t from, void* to, std::size_t bytes) = 0;
  virtual void fill(Span span, std::uint64_t word) = 0;
  /// Replaces each half of a word that is `old_half`.
  virtual void replace_halves(Span span, std::uint32_t old_half, std::uint32_t new_half) = 0;
  /// Replaces each word, or each half, that has the old bits. Another thread's write is not lost.
  virtual void exchange(Span span, bool in_halves, std::uint64_t old_bits,
                        std::uint64_t new_bits) = 0;
  /// Leaves out parts that are known to hold only what `fill` put there.
  virtual std::vector<Span> written_parts(Span span) { return {span}; }
  /// False if the results are not to be used.
  virtual bool scan(const std::vector<Scan*>& scans) = 0;
};

}  // namespace kp::check
