// Ranks combine their results through files. Any message or collective of ours could be matched
// with the program's own, and could not be taken back if some rank never came.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace kp {

/// All ranks of a meeting get `alone`, or none does.
enum class Merged : std::uint8_t { alone, here, elsewhere };

struct Meeting {
  std::string folder;
  std::string name;  ///< The same for all who are to meet, and for nobody else.
  int seat;          ///< From 0, which ends up with the whole.
  int seats;
  double patience;  ///< The seconds for which one waits for another.

  std::function<std::string()> pack;
  std::function<void(const std::string&)> absorb;
  /// Called often while waiting.
  std::function<void()> idle;

  /// Leaves no file behind. After `alone`, some of the others' results may have been absorbed.
  Merged hold() const;
};

}  // namespace kp
