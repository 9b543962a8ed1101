#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/base/text.hpp"

namespace kp {

/// Call in a `catch (...)`: describes the exception, but lets thread cancellation through.
std::string describe_exception();

/// Prints each kind of trouble once, on stderr, and counts how often it came back.
class Warnings {
 public:
  struct Entry {
    std::string topic;
    std::string text;
    std::uint64_t count;
  };

  template <class... Args>
  void warn(std::string_view topic, fmt::format_string<const Args&...> pattern,
            const Args&... args) {
    add(topic, text_of_pattern(pattern), fmt::make_format_args(args...));
  }

  /// Keeps counting but prints no more.
  void mute();
  /// From now on, what is printed says which rank it comes from.
  void name_rank(int rank);
  std::vector<Entry> entries() const;

 private:
  void add(std::string_view topic, fmt::string_view pattern, fmt::format_args arguments);

  mutable std::mutex mutex_;
  std::vector<Entry> entries_;
  std::string origin_;
  bool muted_ = false;
};

}  // namespace kp
