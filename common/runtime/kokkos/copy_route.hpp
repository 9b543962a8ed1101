// The two ends of a deep copy, and every name that it goes by.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace kp {

enum class CopyType : std::uint8_t { transfer, fill, onto_itself };
inline constexpr std::array<std::string_view, 3> kCopyTypeNames{"transfer", "fill", "self"};

struct CopyRoute {
  std::string to_label;
  std::string to_space;
  std::string from_label;
  std::string from_space;
  CopyType type = CopyType::transfer;
};

/// Scripts parse each of these forms, so each format keeps its own.
enum class CopyNaming : std::uint8_t {
  report,  ///< `"b"="a" (HOST->CUDA)`.
  stack,   ///< `"b"="a" (CUDA->HOST)`, as space-time-stack has it: against the arrow.
  slice,   ///< `b->a`, in Perfetto and on a device's track.
  chrome,  ///< `b SPACE D COPYFROM a SPACE H LENGTH `, which the size follows.
  range,   ///< `deep_copy b (Cuda) <- a (Host)`, in a vendor's profiler.
};

std::string name_of_copy(const CopyRoute& route, CopyNaming naming = CopyNaming::report);

/// `HOST` for `Host`, `CUDA` for `CudaUVM`, and so on; an unknown space keeps its name.
std::string heading_of_space(std::string_view space);

}  // namespace kp
