#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/base/digits.hpp"
#include "runtime/io/output.hpp"

namespace kp {

class WriteBehind;

/// A file that grows through the run. After a failed write it keeps its whole records and takes no
/// more.
class LogFile {
 public:
  /// For a format whose readers reject a file that stops anywhere else than after a record.
  struct Framing {
    /// Follows every write and is overwritten by the next, so the file is always complete.
    std::string_view trailer;
    /// If set, blanks before this text keep records off page boundaries: that is where SIGKILL
    /// cuts a write short.
    std::string_view record_start;
  };

  LogFile(const Output& output, std::string name, Framing framing = {});
  ~LogFile();

  /// The kernel takes writes that end on a 64 kB boundary nearly twice as fast.
  enum class Until : std::uint8_t { end_of_records, end_of_block };
  /// Thread-safe. Returns the records that are left after the end of the block.
  std::string_view write(std::string_view records, Until until = Until::end_of_records);
  /// For a pause, which must do no I/O: the records go before those of the next write.
  void set_aside(std::string_view records);
  void write_what_is_set_aside() { write({}); }
  /// Once the file is large, leaves its blocks to another thread: the kernel takes as long to store
  /// a trace as we take to make it. For the file's owner, before any write.
  void write_behind_when_large(Warnings& warnings);
  /// Whether everything so far is in the file.
  bool is_whole() const { return descriptor_ >= 0 && !failed_; }
  std::size_t size() const { return size_.load(std::memory_order_relaxed); }
  const std::string& path() const { return path_; }

  /// For a crash handler: appends without lock or bookkeeping, so that a program that recovers
  /// writes the same records again in the same place. `offset` counts earlier salvaged bytes.
  void salvage(std::string_view records, std::size_t& offset) const;

 private:
  /// Needs `mutex_`.
  std::string_view write_until(Until until, std::string_view records);
  /// Puts records, blanks and trailer in `padded_`, and returns the records that are left.
  std::string_view add_framing(Until until, std::string_view records);
  void store(std::string_view bytes);

  const Output& output_;
  std::string path_;
  Framing framing_;
  std::string padded_;
  std::string set_aside_;
  std::mutex mutex_;
  int descriptor_ = -1;
  std::atomic<std::size_t> size_{0};  // With the block that is being written.
  std::size_t stored_ = 0;
  std::atomic<bool> failed_;
  std::unique_ptr<WriteBehind> behind_;
};

/// A bounded buffer of whole records in front of a LogFile, for one writer at a time.
class LogBuffer {
 public:
  static constexpr std::size_t kCapacity = 1U << 16U;

  explicit LogBuffer(LogFile& file) : file_(&file), bytes_(kCapacity) {}

  /// Room for a record of at most `size` bytes; `commit` then says where it ended.
  Cursor reserve(std::size_t size) {
    if (used_ + size > bytes_.size()) make_room(size);
    return Cursor(bytes_.data() + used_);
  }
  void commit(const Cursor& end) {
    std::atomic_signal_fence(std::memory_order_release);  // A crash handler sees whole records.
    used_ = static_cast<std::size_t>(end.at() - bytes_.data());
  }
  void add(std::string_view record) { commit(reserve(record.size()).put(record)); }

  std::string_view pending() const { return {bytes_.data(), used_}; }
  void flush() {
    file_->write(pending());
    used_ = 0;
  }
  /// See LogFile::set_aside.
  void set_aside() {
    file_->set_aside(pending());
    used_ = 0;
  }
  /// For a crash handler. Buffers that share a file must share an `offset`.
  void salvage(std::size_t& offset) const { file_->salvage(pending(), offset); }
  void salvage() const {
    std::size_t offset = 0;
    salvage(offset);
  }

 private:
  void make_room(std::size_t size);

  LogFile* file_;
  std::vector<char> bytes_;
  std::size_t used_ = 0;
};

}  // namespace kp
