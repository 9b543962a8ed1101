// The two ends of a deep copy.
#pragma once

#include <cstdint>
#include <string>

namespace kp {

enum class CopyType : std::uint8_t { transfer, fill, onto_itself };

struct CopyRoute {
  std::string to_label;
  std::string to_space;
  std::string from_label;
  std::string from_space;
  CopyType type = CopyType::transfer;
};

}  // namespace kp
