// What a thread was doing at a sampled address, in no processor's terms.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace kp {

/// The job of the code at an address, going by the innermost function that has one.
enum class Role : std::uint8_t {
  unknown,  ///< There are no lines to tell a loop body from the code that it was inlined into.
  body,
  launch,  ///< Kokkos's code that hands out iterations; the next two are kinds of it.
  tiles,
  teams,
  barrier,
  atomic,
  reference_count,
  container,  ///< One of Kokkos's that threads share, such as a hash map or a pool.
};
inline constexpr std::array<std::string_view, 9> kRoleNames{
    "unknown", "body",   "launch",          "tiles",    "teams",
    "barrier", "atomic", "reference count", "container"};

enum class Operation : std::uint8_t {
  other,  ///< Integers, moves and branches.
  arithmetic,
  division,
  square_root,
  locked,
};
inline constexpr std::array<std::string_view, 5> kOperationNames{"other", "arithmetic", "division",
                                                                 "square root", "locked"};

/// How an instruction's address in memory changes from one iteration to the next.
enum class Access : std::uint8_t {
  none,        ///< It does not, as on the stack, or there is no such address.
  sequential,  ///< By a small constant.
  strided,     ///< By a large step, or one that is known only at run time.
  indirect,    ///< It is worked out from data that the iteration loads, or jumps about.
  chained,     ///< From data that the iteration before loaded.
};
inline constexpr std::array<std::string_view, 5> kAccessNames{"none", "sequential", "strided",
                                                              "indirect", "chained"};

/// The instruction that a sample's time is due to.
struct Instruction {
  Operation operation = Operation::other;
  int bits = 0;  ///< Of the floating-point numbers that it works on at once; else 0.
  Access access = Access::none;

  // These are of the innermost loop round it, or of its function if there is none.
  std::uint64_t loop = 0;  ///< The offset of the first instruction.
  int loop_rest = 0;       ///< The instructions whose access is `none`.
  int loop_bits = 0;       ///< Those of most floating-point instructions, unless they are few.
  bool is_innermost = false;
  /// It is innermost, and has no call, no choice, no recurrence and no access but sequential ones.
  bool could_be_vectorised = false;
};

constexpr bool is_vector(int bits) { return bits > 64; }

}  // namespace kp
