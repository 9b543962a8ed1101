// A regular expression as the steps that match it.
#pragma once

#include <bitset>
#include <cstdint>
#include <string_view>
#include <vector>

namespace kp {

using ByteSet = std::bitset<256>;

struct PatternStep {
  enum class Type : std::uint8_t {
    byte,          ///< One byte of the set `operand`.
    try_next,      ///< Goes on, or failing that jumps by `operand`.
    try_jump,      ///< The same in the other order.
    jump,          ///< By `operand` steps, so that a part can be moved or repeated as it is.
    note_place,    ///< In the register `operand`.
    has_advanced,  ///< Since that register was noted; ends a loop that matches nothing.
    group_again,   ///< The text between the register `operand` and the next.
    at_start,
    at_end,
    at_word_edge,
    not_at_word_edge,
    ahead,  ///< The steps up to a jump by `operand` match here.
    not_ahead,
    accept,
  };

  Type type;
  std::int32_t operand = 0;
};

struct PatternProgram {
  std::vector<PatternStep> steps;
  std::vector<ByteSet> sets;
  std::int32_t registers = 0;
  bool has_back_references = false;
};

/// Takes what `std::regex` takes in the C locale. Throws std::runtime_error with the cause.
PatternProgram compile_pattern(std::string_view text);

/// What `\w` matches.
bool is_word_byte(char byte);

}  // namespace kp
