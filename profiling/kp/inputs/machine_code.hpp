// Decodes the instructions of x86-64 and Arm into one form.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/profile/instruction.hpp"

namespace kp {

/// A bit for each integer register, by its number in DWARF; or for each floating-point one.
using RegisterSet = std::uint32_t;
inline constexpr int kNoRegister = -1;
constexpr RegisterSet set_of(int number) { return number >= 0 ? RegisterSet{1} << number : 0; }

struct MemoryOperand {
  int base = kNoRegister;
  int index = kNoRegister;
  std::uint64_t scale = 1;
  std::int64_t displacement = 0;
  bool is_gather = false;  ///< A vector holds its indices.
  bool is_store = false;

  RegisterSet registers() const { return set_of(base) | set_of(index); }
};

struct Decoded {
  enum class Flow : std::uint8_t { next, branch, jump, call, leave };
  /// How its result may move away from its input. A quotient may be that of a shift.
  enum class Growth : std::uint8_t { little, by_a_sum, by_a_product, by_a_quotient };

  std::uint64_t address = 0;
  std::uint64_t size = 0;
  Operation operation = Operation::other;
  int bits = 0;
  Flow flow = Flow::next;
  /// Of a branch, jump or call; or the slot that holds it. 0 if that is known only at run time.
  std::uint64_t target = 0;
  std::optional<MemoryOperand> memory = {};
  RegisterSet reads = 0;  ///< As data, and not for the address.
  RegisterSet writes = 0;
  RegisterSet steps = 0;  ///< Those that it only moves on, by a small constant.
  Growth growth = Growth::little;
  RegisterSet float_reads = 0;
  RegisterSet float_writes = 0;
  RegisterSet addends = 0;  ///< Those of `float_reads` that are only added to, or compared with.
};

struct Architecture {
  /// The instructions that `code` holds, which lies at `address`.
  std::vector<Decoded> (*decode)(std::string_view code, std::uint64_t address) = nullptr;
  std::string problem = {};  ///< Why it is null.
  int stack_pointer = kNoRegister;
  int frame_pointer = kNoRegister;
  int first_argument = kNoRegister;
  RegisterSet arguments = 0;
  /// An interrupt waits for the oldest instruction, so that a sample has the address after it.
  /// Otherwise it may have either.
  bool samples_follow = false;
};

/// A larger step takes an access past the lines that were fetched with the one before.
inline constexpr std::int64_t kLargestSmallStep = 512;

const Architecture& x86_64_architecture();
const Architecture& arm_architecture();

}  // namespace kp
