// What translated code writes as it runs. For each block of instructions there is the block's
// number, and then the words of each of its sites.
#pragma once

#include <cstdint>

#include "process_copy.hpp"

namespace kp::check {

enum class Access : std::uint8_t { read, write, update, atomic, fence };
constexpr bool is_plain_store(Access access) {
  return access == Access::write || access == Access::update;
}

struct Area;

/// An instruction's operand in memory. Its first word is the address; a fence has none.
struct Site {
  enum class Shape : std::uint8_t {
    single,
    repeated,  ///< The second word is a count.
    masked,    ///< The second word has a bit for each lane.
    packed,    ///< The same, but the chosen lanes lie side by side.
    indexed,   ///< After the mask comes a vector of indices.
  };

  std::uintptr_t instruction = 0;
  Access access = Access::read;
  Shape shape = Shape::single;
  unsigned words = 1;
  unsigned lanes = 1;
  unsigned index_bytes = 0;
  unsigned scale = 0;
  unsigned bytes = 0;  ///< Of a lane.
  /// That of its latest access, which the next one mostly shares.
  mutable const Area* area = nullptr;

  bool is_vector() const { return bytes * lanes > 8; }

  /// Calls `visit(address, bytes)` for what one execution has touched.
  template <class Visit>
  void for_each_part(const std::uint64_t* logged, Visit visit) const {
    if (shape == Shape::single) return visit(logged[0], std::uint64_t{bytes});
    if (shape == Shape::repeated) return visit(logged[0], logged[1] * bytes);
    for (unsigned lane = 0, chosen = 0; lane < lanes; ++lane) {
      if ((logged[1] >> lane & 1U) == 0) continue;
      const std::uint64_t offset = shape == Shape::indexed  ? index_of(logged + 2, lane) * scale
                                   : shape == Shape::packed ? chosen++ * bytes
                                                            : lane * bytes;
      visit(logged[0] + offset, std::uint64_t{bytes});
    }
  }

 private:
  std::uint64_t index_of(const std::uint64_t* indices, unsigned lane) const {
    if (index_bytes == 8) return indices[lane];
    return static_cast<std::int32_t>(indices[lane / 2] >> (lane % 2 * 32));
  }
};

struct Block {
  CopyVector<Site> sites;
  std::uintptr_t call = 0;  ///< The instruction that ends it, if that is a call.
  bool returns = false;
};

}  // namespace kp::check
