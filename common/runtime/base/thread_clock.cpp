#include "runtime/base/thread_clock.hpp"

#include "runtime/base/file.hpp"
#include "runtime/base/text.hpp"

namespace kp {
namespace {

constexpr Nanoseconds kWindow = 50'000;
constexpr Nanoseconds kCalibrationPeriod = 5'000'000;
constexpr double kShortestCycle = 0.1;
constexpr double kLongestCycle = 50;  // Arm's counter may tick at only 25 MHz.

/// About 400 nanoseconds.
std::uint64_t most_cycles_for_a_reading() {
#ifdef __aarch64__
  std::uint64_t frequency = 0;
  asm("mrs %0, cntfrq_el0" : "=r"(frequency));
  return frequency / 2'500'000;
#else
  return 1000;
#endif
}

}  // namespace

bool ThreadClock::cycle_counter_is_reliable() {
  const char* file = "/sys/devices/system/clocksource/clocksource0/current_clocksource";
  const std::string source(trimmed(read_file(file, 1U << 16U).bytes));
  return cycles() != 0 && (source == "tsc" || source == "arch_sys_counter");
}

Nanoseconds ThreadClock::read_steady_clock() {
  const std::uint64_t before = cycles();
  const Nanoseconds time = now();
  latest_ = std::max(uses_cycles_ ? latest_ + 1 : latest_, time);
  if (!uses_cycles_) return latest_;
  const std::uint64_t after = cycles();
  if (after - before > most_cycles_for_a_reading()) return latest_;  // Interrupted, so no anchor.

  anchor_cycles_ = before + (after - before) / 2;
  anchor_time_ = time;
  if (time - calibration_time_ < kCalibrationPeriod) return latest_;
  // The rate is measured again and again, so a suspended or migrated machine soon corrects it.
  if (calibration_time_ != 0 && anchor_cycles_ > calibration_cycles_) {
    const double cycle_time = static_cast<double>(time - calibration_time_) /
                              static_cast<double>(anchor_cycles_ - calibration_cycles_);
    const bool is_plausible = cycle_time > kShortestCycle && cycle_time < kLongestCycle;
    scaled_cycle_time_ =
        is_plausible ? static_cast<std::uint64_t>(cycle_time * (1ULL << kScaleBits)) : 0;
    window_cycles_ = is_plausible ? static_cast<std::uint64_t>(kWindow / cycle_time) : 0;
  }
  calibration_cycles_ = anchor_cycles_;
  calibration_time_ = time;
  return latest_;
}

}  // namespace kp
