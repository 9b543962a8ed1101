#include "locate.hpp"

#include <algorithm>
#include <vector>

namespace kp::check {
namespace {

bool is_no_finite_float(std::uint32_t bits) { return (bits & 0x7f800000U) == 0x7f800000U; }

bool is_ordinary_float(std::uint32_t bits) {
  const std::uint32_t exponent = bits >> 23U & 0xffU;
  return exponent > 127 - 50 && exponent < 127 + 50;
}

/// The low half of a double is all but random, and so is a float's NaN now and then. Among floats
/// its neighbours would be floats too.
bool lies_among_floats(const std::vector<std::uint64_t>& words, std::size_t at) {
  constexpr std::size_t kReach = 16;
  constexpr int kEnough = 4;
  int ordinary_low_halves = 0;
  for (std::size_t index = at - std::min(at, kReach); index < std::min(words.size(), at + kReach);
       ++index) {
    for (const std::uint32_t half : {low_half(words[index]), high_half(words[index])}) {
      if (half << 1U != 0 && !is_ordinary_float(half) && !is_no_finite_float(half)) return false;
    }
    ordinary_low_halves += is_ordinary_float(low_half(words[index])) ? 1 : 0;
  }
  return ordinary_low_halves >= kEnough || low_half(words[at]) == high_half(words[at]);
}

/// `byte` is within the word.
std::optional<Sighting> confirm(const Rule& rule, Element element,
                                const std::vector<std::uint64_t>& words, std::size_t at) {
  const auto sign = static_cast<Signs>(rule.sign);
  const std::uint64_t word = words[at];
  const bool is_float = element == Element::float32 || sign == kMaybeFloat;
  const bool is_high = is_float && low_half(rule.mask) == 0;
  const std::uint32_t half = is_high ? high_half(word) : low_half(word);
  Sighting sighting{sign,
                    is_high ? 4U : 0U,
                    1,
                    Mark::in_float(half),
                    is_float ? half == 0x7fffffff : high_half(word) == 0x7fffffff,
                    is_float ? half : word};
  if (sign == kMaybeFloat) {
    if (!lies_among_floats(words, at)) return std::nullopt;
    sighting.sign = half << 9U != 0 ? kNan : kInfinity;
  } else if (!is_float && (sign == kUsedMark || sign == kMovedMark)) {
    const std::optional<Mark> mark = Mark::in_double(word);
    if (!mark) return std::nullopt;
    sighting.mark = *mark;
  }
  return sighting;
}

/// Adds what `words` show, which start at the View's word `start`.
void search(const Scan& scan, Signs sign, std::uint64_t except_bits,
            const std::vector<std::uint64_t>& words, std::uint64_t start,
            std::optional<Sighting>& first) {
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (!is_no_finite_float(low_half(words[at])) && !is_no_finite_float(high_half(words[at])))
      continue;
    const std::uint64_t word = without_own_mark(words[at], scan.own_mark);
    for (std::uint64_t index = 0; index < scan.rules->count; ++index) {
      const Rule& rule = scan.rules->rules[index];
      if (rule.sign != sign || !rule.holds_for(word)) continue;
      std::optional<Sighting> sighting = confirm(rule, scan.element, words, at);
      if (!sighting || sighting->bits == except_bits) continue;
      sighting->byte += 8 * (start + at);
      sighting->count = first ? first->count + 1 : 1;
      if (!first || sighting->byte < first->byte) first = sighting;
      first->count = sighting->count;
    }
  }
}

}  // namespace

std::optional<Sighting> locate(Memory& memory, const Scan& scan, Signs sign,
                               std::uint64_t except_bits) {
  constexpr std::uint64_t kWordsAtOnce = 1U << 16U;
  std::optional<Sighting> first;
  std::vector<std::uint64_t> words;
  for (const Span part : memory.written_parts(scan.span)) {
    for (std::uintptr_t start = part.start; start < part.end(); start += 8 * kWordsAtOnce) {
      words.resize(std::min(kWordsAtOnce, (part.end() - start) / 8));
      if (!memory.read(start, words.data(), 8 * words.size())) return first;
      search(scan, sign, except_bits, words, (start - scan.span.start) / 8, first);
    }
  }
  return first;
}

}  // namespace kp::check
