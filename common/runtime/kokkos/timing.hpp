// How a run's times came about, and why they are being reported.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace kp {

enum class Timing : std::uint8_t {
  synchronous,  ///< Host back ends only, so no fence was needed.
  fenced,
  unfenced,  ///< Launch times only: fences were needed, but switched off or not to be had.
  device,    ///< Host times are launch times, and the device reports its own.
};

/// The words for those in profiles.
inline constexpr std::array<std::string_view, 4> kTimingNames{"synchronous", "fenced", "unfenced",
                                                              "device"};
constexpr std::string_view name_of(Timing timing) {
  return kTimingNames.at(static_cast<std::size_t>(timing));
}

enum class Occasion : std::uint8_t {
  finalize,
  exit,          ///< The program ended without `Kokkos::finalize`.
  fatal_signal,  ///< The process dies right after the report.
  signal,        ///< The program has a handler of its own, and may go on.
  checkpoint,
};

/// The words for those in profiles, which do not say whether a signal was fatal.
inline constexpr std::array<std::string_view, 5> kOccasionNames{"finalize", "exit", "signal",
                                                                "signal", "checkpoint"};
constexpr std::string_view name_of(Occasion occasion) {
  return kOccasionNames.at(static_cast<std::size_t>(occasion));
}

/// Whether the program had more to do.
constexpr bool is_partial(Occasion occasion) { return occasion >= Occasion::fatal_signal; }

}  // namespace kp
