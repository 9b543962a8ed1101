// How a run's times came about, and why they are being reported.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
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
  abrupt,        ///< The process is in no state for reports, so it ends with a last checkpoint.
  checkpoint,
};

/// The words for those in profiles, which do not say whether a signal was fatal.
inline constexpr std::array<std::string_view, 6> kOccasionNames{"finalize", "exit",   "signal",
                                                                "signal",   "abrupt", "checkpoint"};
constexpr std::string_view name_of(Occasion occasion) {
  return kOccasionNames.at(static_cast<std::size_t>(occasion));
}

/// Whether the program had more to do.
constexpr bool is_partial(Occasion occasion) { return occasion >= Occasion::fatal_signal; }

/// What ended a process, other than `Kokkos::finalize`.
enum class Cause : std::uint8_t {
  crash,      ///< A fault, or `abort`.
  exception,  ///< `abort`, while an exception was under way.
  mpi_abort,
  mpi_error,  ///< A fatal one.
  exit,
  quick_exit,  ///< `_exit` or its like.
  killed,      ///< Nothing in the process saw it coming.
  signal,
};

/// The words for those in profiles.
inline constexpr std::array<std::string_view, 8> kCauseNames{
    "crash", "exception", "mpi_abort", "mpi_error", "exit", "_exit", "killed", "signal"};
constexpr std::string_view name_of(Cause cause) {
  return kCauseNames.at(static_cast<std::size_t>(cause));
}

constexpr bool is_crash(std::optional<Cause> cause) {
  return cause == Cause::crash || cause == Cause::exception;
}

constexpr bool is_by_mpi(std::optional<Cause> cause) {
  return cause == Cause::mpi_abort || cause == Cause::mpi_error;
}

}  // namespace kp
