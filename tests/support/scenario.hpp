// For the code that runs inside a job's process.
#pragma once

#include <functional>
#include <string>

namespace kp::test {

/// Runs `work(index)` on that many threads at once.
void on_threads(int count, const std::function<void(int)>& work);
/// For a scenario, where GoogleTest's assertions would go unseen: ends it with status 99.
void require(bool holds, const std::string& what);
/// Prints `waiting`, and sleeps until a signal ends the process.
[[noreturn]] void wait_to_be_killed();
/// The bytes that the process has allocated and not freed, on the heap and in the tools' shelter.
std::size_t heap_bytes();

}  // namespace kp::test
