// A steady clock that moves only when told, so that tests can assert exact times. A program that
// links replace_steady_clock.cpp has it as std::chrono::steady_clock, loaded tools included.
#pragma once

#include <cstdint>

namespace kp::test {

void stop_the_clock();
void pass(double milliseconds);
/// In nanoseconds; 0 while the real clock is in use.
std::int64_t stopped_time();

}  // namespace kp::test
