// A thread that is off the CPU gives no samples, so another one looks at it from time to time.
#include <algorithm>
#include <cstdlib>
#include <string>
#include <utility>

#include "runtime/base/file.hpp"
#include "runtime/base/text.hpp"
#include "sample.hpp"
#include "support/source/loaded_code.hpp"

namespace kp {
namespace {

class BlockedProbe final : public ThreadSampler {
 public:
  explicit BlockedProbe(pid_t thread) : thread_(thread) {}

  Nanoseconds drain(const Take& take) override {
    constexpr Nanoseconds kNegligible = 20'000;
    constexpr Nanoseconds kLeeway = 30'000'000;
    const Nanoseconds earlier = std::exchange(time_, now());
    const Nanoseconds earlier_cpu_time = std::exchange(cpu_time_, cpu_time());
    const Nanoseconds off_the_cpu = (time_ - earlier) - (cpu_time_ - earlier_cpu_time);
    unclaimed_ += off_the_cpu;
    if (off_the_cpu < kNegligible) return 0;

    // `running`, or numbers that end in the stack pointer and the program counter.
    const auto read_state = [&] { return read_file(file_, 256).bytes; };
    const std::string state = read_state();
    const std::vector<std::string> words = split(state, " \n");
    // On a shared core we tend to run just when the thread blocks, so its clock bounds the sum.
    const Nanoseconds weight = std::min(time_ - earlier, unclaimed_ + kLeeway);
    if (words.size() < 3 || weight <= 0) return 0;
    unclaimed_ -= weight;

    Sample sample{time_, weight, Activity::blocked};
    sample.registers.program_counter = std::strtoull(words.back().c_str(), nullptr, 16);
    sample.registers.integers[Registers::kStackPointer] =
        std::strtoull(words[words.size() - 2].c_str(), nullptr, 16);
    stack_.resize(kDeepStackBytes);
    stack_.resize(copy_own_memory(sample.registers.stack_pointer(), stack_.data(), stack_.size()));
    if (read_state() == state) sample.stack = stack_;  // Else it may have changed under the copy.
    take(sample);
    return 0;
  }

 private:
  Nanoseconds cpu_time() const { return time_on(cpu_clock_of(thread_)); }

  const pid_t thread_;
  const std::string file_ = formatted("/proc/self/task/{}/syscall", thread_);
  Nanoseconds time_ = now();
  Nanoseconds cpu_time_ = cpu_time();
  Nanoseconds unclaimed_ = 0;  // Its time off the CPU, less that of the samples.
  std::string stack_;
};

}  // namespace

std::unique_ptr<ThreadSampler> sample_while_blocked(pid_t thread) {
  return std::make_unique<BlockedProbe>(thread);
}

}  // namespace kp
