// Number formatting for the tools that write a line per event, where a general formatter would be
// most of the cost. Nothing here allocates, so signal handlers may use it.
// A row measured a twelfth of {fmt}'s time (own_parts).
#pragma once

#include <charconv>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace kp {

/// Writes into memory that the caller made room for.
class Cursor {
 public:
  /// The most that one number takes.
  static constexpr std::size_t kNumberRoom = 24;

  explicit Cursor(char* at) : at_(at) {}
  char* at() const { return at_; }

  Cursor& put(std::string_view text) {
    std::memcpy(at_, text.data(), text.size());
    at_ += text.size();
    return *this;
  }

  Cursor& number(std::uint64_t value) {
    at_ = std::to_chars(at_, at_ + kNumberRoom, value).ptr;
    return *this;
  }

  /// As printf's `%p`.
  Cursor& pointer(const void* value) {
    if (value == nullptr) return put("(nil)");
    put("0x");
    at_ = std::to_chars(at_, at_ + kNumberRoom, reinterpret_cast<std::uintptr_t>(value), 16).ptr;
    return *this;
  }

  /// `value` divided by `Unit`, a power of ten, with all its decimals.
  template <std::uint32_t Unit>
  Cursor& decimal(std::uint64_t value) {
    number(value / Unit);
    *at_++ = '.';
    auto rest = static_cast<std::uint32_t>(value % Unit);
    for (std::uint32_t place = Unit / 10; place > 0; place /= 10) {
      *at_++ = static_cast<char>('0' + rest / place);
      rest %= place;
    }
    return *this;
  }

  /// Seconds, as printf's `%f`.
  Cursor& seconds(std::int64_t nanoseconds) {
    return decimal<1'000'000>(static_cast<std::uint64_t>(nanoseconds + 500) / 1000);
  }

  /// Bytes in units of 2^20, as printf's `%.1f`: a tie goes to the even digit.
  Cursor& megabytes(std::uint64_t bytes) {
    constexpr std::uint64_t kUnit = 1U << 20U;
    const std::uint64_t scaled_rest = bytes % kUnit * 10;
    const std::uint64_t tenths = bytes / kUnit * 10 + scaled_rest / kUnit;
    return decimal<10>(tenths + (scaled_rest % kUnit + tenths % 2 > kUnit / 2 ? 1 : 0));
  }

  /// Right-aligns what was written since `start` in `width` columns.
  Cursor& align_right(char* start, std::size_t width) {
    const auto length = static_cast<std::size_t>(at_ - start);
    if (length < width) {
      std::memmove(start + width - length, start, length);
      std::memset(start, ' ', width - length);
      at_ = start + width;
    }
    return *this;
  }

 private:
  char* at_;
};

}  // namespace kp
