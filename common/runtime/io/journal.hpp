// Tells the `kp run` that started this process how it fared, also when no file can be written.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "runtime/io/process.hpp"

namespace kp {

/// The path, under /proc, of a file in `kp run`'s memory that is named after the run.
inline constexpr const char* kJournalVariable = "KP_RUN_JOURNAL";

struct JournalEntry {
  enum class Event : std::int32_t {
    started,
    kokkos_release,  ///< With 100 times the major number, plus the minor.
    forked,
    signalled,  ///< With the signal.
    unwritten,  ///< With the `errno` value.
    ended,      ///< With 1 if by `_exit`.
  };

  Event event;
  std::int32_t value;
  std::int32_t pid;
  std::int32_t rank;  ///< Negative for a lone process.
  std::array<char, 112> program;
};

class Journal {
 public:
  /// Without `kp run`, or on another node than it, nothing is noted.
  void open(const Process& process);
  /// Async-signal-safe.
  void note(JournalEntry::Event event, int value = 0) const;

 private:
  std::string path_;
  JournalEntry blank_{};
};

}  // namespace kp
