#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "runtime/base/text.hpp"
#include "timer_data.hpp"

namespace kp {
namespace {

constexpr std::uint32_t kBytesBesideLabel = 32;
constexpr double kLongestTime = 1e15;

// Older readers know no code for `single`, so it is written as a `for`.
constexpr std::array kKindsByCode{Kind::parallel_for, Kind::parallel_reduce, Kind::parallel_scan,
                                  Kind::region, Kind::single};

std::uint32_t code_of(Kind kind) {
  if (kind == Kind::single) return 0;
  return static_cast<std::uint32_t>(std::find(kKindsByCode.begin(), kKindsByCode.end(), kind) -
                                    kKindsByCode.begin());
}

template <class T>
void put(std::string& out, T value) {
  out.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

class DatReader {
 public:
  explicit DatReader(std::string_view bytes) : all_(bytes), rest_(bytes) {}

  TimerData read() {
    if (all_.empty()) throw std::runtime_error("it is empty");
    TimerData data;
    data.run_time = time();
    while (!rest_.empty()) {
      const TimerEntry& entry = data.entries.emplace_back(record());
      if (is_kernel(entry.kind)) data.kernel_time += entry.time;
    }
    return data;
  }

 private:
  TimerEntry record() {
    const auto record_size = number<std::uint32_t>();
    const auto label_size = number<std::uint32_t>();
    if (record_size != std::uint64_t{label_size} + kBytesBesideLabel) foreign("record length");
    TimerEntry entry;
    entry.label = take(label_size);
    entry.calls = number<std::uint64_t>();
    entry.time = time();
    entry.squared_times = number<double>();
    const auto code = number<std::uint32_t>();
    if (code >= kKindsByCode.size()) foreign("kernel type");
    entry.kind = kKindsByCode.at(code);
    return entry;
  }

  std::string_view take(std::size_t size) {
    if (size > rest_.size())
      fail(formatted("it is cut short inside a record, at byte {}", all_.size()));
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  template <class T>
  T number() {
    T value{};
    std::memcpy(&value, take(sizeof(value)).data(), sizeof(value));
    return value;
  }

  double time() {
    const auto value = number<double>();
    if (!(value == 0 || (value > 1e-15 && value < kLongestTime))) foreign("time");
    return value;
  }

  [[noreturn]] void foreign(std::string_view what) const {
    fail(formatted("it is not a kernel timer's .dat file (an impossible {} before byte {})", what,
                   all_.size() - rest_.size()));
  }

  [[noreturn]] void fail(const std::string& cause) const {
    const std::string_view start = trimmed(all_.substr(0, 16));
    const bool is_json = (starts_with(start, "{") || starts_with(start, "[")) &&
                         all_.find('\0') == std::string_view::npos;
    throw std::runtime_error(
        is_json ? "it is JSON, not a .dat file (KOKKOS_TOOLS_TIMER_BINARY=1 writes one)" : cause);
  }

  std::string_view all_;
  std::string_view rest_;
};

}  // namespace

std::string to_dat(const TimerData& data) {
  std::string out;
  put(out, data.run_time);
  for (const TimerEntry& entry : data.entries) {
    const auto label_size = static_cast<std::uint32_t>(entry.label.size());
    put(out, label_size + kBytesBesideLabel);
    put(out, label_size);
    out += entry.label;
    put(out, entry.calls);
    put(out, entry.time);
    put(out, entry.squared_times);
    put(out, code_of(entry.kind));
  }
  return out;
}

TimerData from_dat(std::string_view bytes) { return DatReader(bytes).read(); }

}  // namespace kp
