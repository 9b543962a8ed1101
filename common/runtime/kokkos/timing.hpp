// How a run's times came about, and why they are being reported.
#pragma once

#include <cstdint>

namespace kp {

enum class Timing : std::uint8_t {
  synchronous,  ///< Host back ends only, so no fence was needed.
  fenced,
  unfenced,  ///< Launch times only: fences were needed, but switched off or not to be had.
  device,    ///< Host times are launch times, and the device reports its own.
};

enum class Occasion : std::uint8_t {
  finalize,
  exit,          ///< The program ended without `Kokkos::finalize`.
  fatal_signal,  ///< The process dies right after the report.
  signal,        ///< The program has a handler of its own, and may go on.
  checkpoint,
};

/// Whether the program had more to do.
constexpr bool is_partial(Occasion occasion) { return occasion >= Occasion::fatal_signal; }

}  // namespace kp
