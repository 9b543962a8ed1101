// A steady clock that moves only when told, so that tests can assert exact times. A program that
// links replace_clocks.cpp has it as std::chrono::steady_clock, loaded tools included.
#pragma once

#include <cstdint>

namespace kp::test {

void stop_the_clock();
void pass(double milliseconds);
/// In nanoseconds; 0 while the real clock is in use.
std::int64_t stopped_time();

/// What std::chrono::system_clock says, in nanoseconds since 1970; 0 is for the real date.
void pretend_date(std::int64_t date);
std::int64_t pretended_date();

}  // namespace kp::test
