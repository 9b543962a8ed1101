// Plays Kokkos's part, to send what the installed Kokkos cannot: fences, GPU spaces, device ids,
// and streams that are broken on purpose.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "runtime/kokkos/callback_slots.hpp"

namespace kp::test {

inline constexpr std::uint32_t kSerial = 0x00000001;
inline constexpr std::uint32_t kOpenMp = 0x01000001;
inline constexpr std::uint32_t kCuda = 0x02000001;
inline constexpr std::uint64_t kMiB = 1U << 20U;

SpaceHandle space(const std::string& name);
const void* address(std::uintptr_t number);

class StandIn {
 public:
  struct Options {
    std::vector<std::string> arguments;
    std::uint64_t version = 20240906;
    std::string default_device = "Serial";
    std::string kokkos_version = "4.6.1";
    std::function<void()> before_arguments = {};
  };

  /// Opens the first library of `list` and starts it, in Kokkos's order.
  StandIn(const std::string& list, const Options& options);

  std::uint64_t begin(const std::string& label, Kind kind = Kind::parallel_for,
                      std::uint32_t device = kSerial) const;
  void end(std::uint64_t id, Kind kind = Kind::parallel_for) const;
  void push(const std::string& label) const;
  void pop() const;
  void allocate(const std::string& label, std::uintptr_t at, std::uint64_t bytes,
                const std::string& in = "Host") const;
  void free(const std::string& label, std::uintptr_t at, std::uint64_t bytes,
            const std::string& in = "Host") const;
  void begin_copy(const std::string& to, const std::string& to_space, const std::string& from,
                  const std::string& from_space, std::uint64_t bytes) const;
  std::uint32_t create_section(const std::string& label) const;
  void finalize();

  // These move the test clock on by `milliseconds`.
  void kernel(const std::string& label, double milliseconds = 1, Kind kind = Kind::parallel_for,
              std::uint32_t device = kSerial) const;
  void copy(const std::string& to, const std::string& to_space, const std::string& from,
            const std::string& from_space, std::uint64_t bytes, double milliseconds = 1) const;

  /// How often the device was fenced for the tools, by request or automatically.
  static int fences();

  /// Runs within each fence that the tools ask for.
  std::function<void()> during_fence;
  Callbacks raw;
  bool finalized = false;

 private:
  void automatic_fence() const;

  bool fences_automatically_ = true;
};

}  // namespace kp::test
