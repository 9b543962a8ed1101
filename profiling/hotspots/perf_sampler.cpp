#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>
#include <utility>

#include "runtime/base/scope.hpp"
#include "sample.hpp"

namespace kp {
namespace {

// A record has the registers in the order of <asm/perf_regs.h>. These are their numbers in DWARF,
// and one more for the program counter.
#if defined(__x86_64__)
constexpr std::uint64_t kRegisterMask = 0xff01ff;
constexpr std::array<std::size_t, 17> kSampledRegisters{0, 3, 2,  1,  4,  5,  6,  7, 16,
                                                        8, 9, 10, 11, 12, 13, 14, 15};
#elif defined(__aarch64__)
constexpr std::uint64_t kRegisterMask = 0x1ffffffff;
constexpr auto kSampledRegisters = [] {
  std::array<std::size_t, 33> numbers{};
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = i;
  return numbers;
}();
#else
constexpr std::uint64_t kRegisterMask = 0;
constexpr std::array<std::size_t, 0> kSampledRegisters{};
#endif

/// The ring is locked memory, of which each user has 512 KiB a core without asking.
constexpr std::size_t kSamplesInRing = 32;

int open_event(const SamplingRequest& request, bool with_system) {
  perf_event_attr event{};
  event.size = sizeof(event);
  event.type = PERF_TYPE_SOFTWARE;
  event.config = PERF_COUNT_SW_TASK_CLOCK;
  event.sample_period = static_cast<std::uint64_t>(request.period);
  event.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TIME | PERF_SAMPLE_READ;
  if (!kSampledRegisters.empty())
    event.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  event.sample_regs_user = kRegisterMask;
  event.sample_stack_user = static_cast<std::uint32_t>(request.stack_bytes);
  event.exclude_kernel = !with_system;
  event.exclude_hv = true;
  event.use_clockid = true;
  event.clockid = CLOCK_MONOTONIC;
  return static_cast<int>(
      syscall(SYS_perf_event_open, &event, request.thread, -1, -1, PERF_FLAG_FD_CLOEXEC));
}

class RecordReader {
 public:
  explicit RecordReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view bytes(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  std::uint64_t word() {
    std::uint64_t value = 0;
    const std::string_view taken = bytes(sizeof(value));
    std::memcpy(&value, taken.data(), taken.size());
    return value;
  }

 private:
  std::string_view rest_;
};

class PerfSampler final : public ThreadSampler, NotCopyable {
 public:
  explicit PerfSampler(const SamplingRequest& request)
      : period_(request.period),
        ring_bytes_(std::max(kSamplesInRing * request.stack_bytes, page_bytes_)) {
    int event = open_event(request, true);
    sees_system_ = event >= 0;
    if (!sees_system_) event = open_event(request, false);
    if (event < 0) throw std::system_error(errno, std::generic_category(), "perf_event_open");
    void* mapped =
        mmap(nullptr, page_bytes_ + ring_bytes_, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
    const int error = errno;
    close(event);  // The mapping keeps the event, and the program may close what it likes.
    if (mapped == MAP_FAILED)
      throw std::system_error(error, std::generic_category(), "locking memory for samples");
    control_ = static_cast<perf_event_mmap_page*>(mapped);
  }
  ~PerfSampler() override { munmap(control_, page_bytes_ + ring_bytes_); }

  Nanoseconds drain(const Take& take) override {
    Nanoseconds lost = 0;
    const std::uint64_t head = __atomic_load_n(&control_->data_head, __ATOMIC_ACQUIRE);
    for (std::uint64_t tail = control_->data_tail; tail < head;) {
      perf_event_header header{};
      copy_from_ring(tail, sizeof(header), reinterpret_cast<char*>(&header));
      record_.resize(header.size - sizeof(header));
      copy_from_ring(tail + sizeof(header), record_.size(), record_.data());
      tail += header.size;
      __atomic_store_n(&control_->data_tail, tail, __ATOMIC_RELEASE);
      if (header.type == PERF_RECORD_SAMPLE) {
        lost += read_sample(
            (header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL, take);
      } else {
        has_gap_ = true;  // The ring was full, or the system held sampling back.
      }
    }
    return lost;
  }

 private:
  void copy_from_ring(std::uint64_t position, std::size_t count, char* to) const {
    const char* ring = reinterpret_cast<const char*>(control_) + page_bytes_;
    const std::size_t start = position % ring_bytes_;
    const std::size_t before_end = std::min(count, ring_bytes_ - start);
    std::memcpy(to, ring + start, before_end);
    std::memcpy(to + before_end, ring, count - before_end);
  }

  /// Returns the time lost before it.
  Nanoseconds read_sample(bool is_in_system, const Take& take) {
    RecordReader record(record_);
    const std::uint64_t address = record.word();
    Sample sample{static_cast<Nanoseconds>(record.word()), period_,
                  is_in_system ? Activity::in_system : Activity::running};
    const auto cpu_time = static_cast<Nanoseconds>(record.word());
    if (!is_in_system) sample.registers.program_counter = address;
    if (record.word() != PERF_SAMPLE_REGS_ABI_NONE) {
      auto& [counter, integers] = sample.registers;
      for (const std::size_t number : kSampledRegisters)
        (number < integers.size() ? integers[number] : counter) = record.word();
      const std::string_view room = record.bytes(record.word());
      sample.stack = room.substr(0, record.word());
    }

    const Nanoseconds missed = std::max<Nanoseconds>(
        (cpu_time - std::exchange(cpu_time_, cpu_time) + period_ / 2) / period_ - 1, 0);
    const Nanoseconds earlier = std::exchange(time_, sample.time);
    const bool was_lost = std::exchange(has_gap_, false);
    // Where we may not look into the system, its ticks show only as missing.
    for (Nanoseconds tick = 1; !was_lost && !sees_system_ && tick <= missed; ++tick)
      take({earlier + (sample.time - earlier) / (missed + 1) * tick, period_, Activity::in_system});
    take(sample);
    return was_lost ? missed * period_ : 0;
  }

  const Nanoseconds period_;
  const std::size_t page_bytes_ = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t ring_bytes_;
  perf_event_mmap_page* control_ = nullptr;
  bool sees_system_ = false;
  bool has_gap_ = false;
  // These two are of the latest sample.
  Nanoseconds cpu_time_ = 0;
  Nanoseconds time_ = now();
  std::string record_;
};

}  // namespace

std::unique_ptr<ThreadSampler> sample_with_perf(const SamplingRequest& request) {
  return std::make_unique<PerfSampler>(request);
}

}  // namespace kp
