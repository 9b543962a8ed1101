#include "runtime/base/thread_clock.hpp"

#include "runtime/base/file.hpp"
#include "runtime/base/text.hpp"

namespace kp {
namespace {

constexpr Nanoseconds kWindow = 50'000;
constexpr Nanoseconds kCalibrationPeriod = 5'000'000;
constexpr std::uint64_t kMostCyclesForAReading = 1000;

}  // namespace

bool ThreadClock::cycle_counter_is_reliable() {
  const char* source = "/sys/devices/system/clocksource/clocksource0/current_clocksource";
  return cycles() != 0 && trimmed(read_file(source, 1U << 16U).bytes) == "tsc";
}

Nanoseconds ThreadClock::read_steady_clock() {
  const std::uint64_t before = cycles();
  const Nanoseconds time = now();
  latest_ = std::max(uses_cycles_ ? latest_ + 1 : latest_, time);
  if (!uses_cycles_) return latest_;
  const std::uint64_t after = cycles();
  if (after - before > kMostCyclesForAReading) return latest_;  // Interrupted, so no anchor.

  anchor_cycles_ = before + (after - before) / 2;
  anchor_time_ = time;
  if (time - calibration_time_ < kCalibrationPeriod) return latest_;
  // The rate is measured again and again, so a suspended or migrated machine soon corrects it.
  if (calibration_time_ != 0 && anchor_cycles_ > calibration_cycles_) {
    const double cycle_time = static_cast<double>(time - calibration_time_) /
                              static_cast<double>(anchor_cycles_ - calibration_cycles_);
    const bool is_plausible = cycle_time > 0.1 && cycle_time < 10;
    scaled_cycle_time_ =
        is_plausible ? static_cast<std::uint64_t>(cycle_time * (1ULL << kScaleBits)) : 0;
    window_cycles_ = is_plausible ? static_cast<std::uint64_t>(kWindow / cycle_time) : 0;
  }
  calibration_cycles_ = anchor_cycles_;
  calibration_time_ = time;
  return latest_;
}

}  // namespace kp
