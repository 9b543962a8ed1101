#include "blocked_probe.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "runtime/base/file.hpp"
#include "runtime/base/text.hpp"
#include "support/source/loaded_code.hpp"

namespace kp {

BlockedProbe::BlockedProbe(pid_t thread)
    : thread_(thread), file_(formatted("/proc/self/task/{}/syscall", thread)) {}

std::optional<Sample> BlockedProbe::look() {
  constexpr Nanoseconds kNegligible = 20'000;
  constexpr Nanoseconds kLeeway = 30'000'000;
  const Nanoseconds earlier = std::exchange(time_, now());
  const Nanoseconds earlier_cpu_time = std::exchange(cpu_time_, cpu_time());
  const Nanoseconds off_the_cpu = (time_ - earlier) - (cpu_time_ - earlier_cpu_time);
  unclaimed_ += off_the_cpu;
  if (off_the_cpu < kNegligible) return std::nullopt;

  // `running`, or numbers that end in the stack pointer and the program counter.
  const auto read_state = [&] { return read_file(file_, 256).bytes; };
  const std::string state = read_state();
  const std::vector<std::string> words = split(state, " \n");
  // On a shared core we tend to run just when the thread blocks, so its clock bounds the sum.
  const Nanoseconds weight = std::min(time_ - earlier, unclaimed_ + kLeeway);
  if (words.size() < 3 || weight <= 0) return std::nullopt;
  unclaimed_ -= weight;

  Sample sample{time_, weight, Activity::blocked};
  sample.registers.program_counter = std::strtoull(words.back().c_str(), nullptr, 16);
  sample.registers.stack_pointer = std::strtoull(words[words.size() - 2].c_str(), nullptr, 16);
  stack_.resize(kDeepStackBytes);
  stack_.resize(copy_own_memory(sample.registers.stack_pointer, stack_.data(), stack_.size()));
  if (read_state() == state) sample.stack = stack_;  // Else it may have changed under the copy.
  return sample;
}

}  // namespace kp
