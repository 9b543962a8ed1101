#include "support/test_clock.hpp"

#include <atomic>
#include <cmath>

namespace kp::test {
namespace {

std::atomic<std::int64_t> g_stopped_at{0};
std::atomic<std::int64_t> g_date{0};

}  // namespace

// Decades ahead of any uptime, so that timed waits, which the kernel measures, do not end at once.
void stop_the_clock() { g_stopped_at = 1'000'000'000'000'000'000; }

void pass(double milliseconds) {
  if (g_stopped_at != 0) g_stopped_at += std::llround(milliseconds * 1e6);
}

std::int64_t stopped_time() { return g_stopped_at; }

void pretend_date(std::int64_t date) { g_date = date; }

std::int64_t pretended_date() { return g_date; }

}  // namespace kp::test
