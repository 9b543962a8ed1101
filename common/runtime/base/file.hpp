// Checked reads and writes that cannot end the program.
#pragma once

#include <atomic>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>

#include "runtime/base/scope.hpp"

namespace kp {

/// While it lives, a closed pipe or the file size limit makes this thread's writes fail instead of
/// killing the process.
class WriteSignalsHeld : NotCopyable {
 public:
  WriteSignalsHeld();
  ~WriteSignalsHeld();

 private:
  sigset_t held_{};
};

/// False for a standard descriptor that was closed when the process started or this library was
/// loaded, or that the program had plainly opened itself. It is then, or will be, one of the
/// program's own files. Async-signal-safe.
bool was_inherited(int descriptor);

/// As `open`, with O_CLOEXEC, but never in the place of a closed standard stream, where the
/// program's output would land in our file. Async-signal-safe.
int open_own_file(const char* path, int flags);

/// A file that is opened in that way, and closed with its scope. Async-signal-safe.
class OwnFile : NotCopyable {
 public:
  OwnFile(const char* path, int flags) : descriptor_(open_own_file(path, flags)) {}
  ~OwnFile();
  /// Negative if it could not be opened, which `errno` then explains.
  operator int() const { return descriptor_; }

 private:
  int descriptor_;
};

/// Writes all of `bytes`; returns 0 or the `errno` value. Async-signal-safe.
int write_fully(int descriptor, std::string_view bytes);

/// Writes and flushes; returns 0 or the `errno` value.
int write_to(std::FILE* stream, std::string_view bytes);

/// Readers see the old file or the new one, never a part. Returns 0 or the `errno` value.
int replace_file(const std::string& path, std::string_view content);

struct FileContent {
  std::string bytes;
  std::string error;  ///< Why it could not be read; empty on success.
};

/// Refuses a file longer than `limit` bytes.
FileContent read_file(const std::string& path, std::size_t limit);
/// The same, but throws std::runtime_error with the cause.
std::string read_file_or_throw(const std::string& path, std::size_t limit);

/// The bytes that the tools have read and written, which are no part of the program's I/O.
struct OwnTraffic {
  std::atomic<std::uint64_t> read{0};
  std::atomic<std::uint64_t> written{0};
};
/// Has this library's copy of the functions above count in `traffic`, which must last.
void count_traffic_in(OwnTraffic& traffic);
/// For bytes that are written without those functions.
void count_as_written(std::size_t bytes);

}  // namespace kp
