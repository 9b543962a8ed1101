#include "runtime/io/log_file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <condition_variable>
#include <functional>
#include <system_error>
#include <utility>

#include "runtime/base/file.hpp"
#include "runtime/base/system.hpp"
#include "runtime/io/background_thread.hpp"

namespace kp {
namespace {

// As `rfind`, which would call memcmp at each byte.
std::size_t last_start(std::string_view records, std::string_view start, std::size_t limit) {
  std::size_t at = records.rfind(start.front(), limit);
  while (at != std::string_view::npos && !starts_with(records.substr(at), start)) {
    at = records.substr(0, at).rfind(start.front());
  }
  return at;
}

}  // namespace

/// Writes blocks in order on a thread of its own, while the caller fills the next.
class WriteBehind {
 public:
  using Write = std::function<void(std::string_view)>;

  WriteBehind(Warnings& warnings, std::size_t block_size, Write write) {
    for (std::string& block : blocks_) block.reserve(block_size);
    thread_ =
        background_thread(warnings, [this, write = std::move(write)] { write_blocks(write); });
  }

  ~WriteBehind() {
    {
      const std::lock_guard lock(mutex_);
      is_ending_ = true;
    }
    changed_.notify_all();
    thread_.join();
  }

  /// Takes `block`, and leaves a spent one in its place. Waits if too many are in line.
  void add(std::string& block) {
    {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [this] { return added_ - written_ < blocks_.size(); });
      blocks_[added_++ % blocks_.size()].swap(block);
    }
    changed_.notify_all();
  }

  /// Until all are written.
  void wait() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return written_ == added_; });
  }

  /// Async-signal-safe, and gives up after a second.
  void wait_in_crash() const {
    for (int milliseconds = 0; written_ != added_ && milliseconds < 1000; ++milliseconds)
      poll(nullptr, 0, 1);
  }

 private:
  void write_blocks(const Write& write) {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [this] { return written_ != added_ || is_ending_; });
      if (written_ == added_) return;
      lock.unlock();
      try {
        write(blocks_[written_ % blocks_.size()]);
      } catch (const std::bad_alloc&) {
        // Only the warning about a failed write allocates, and the caller must not wait for ever.
      }
      lock.lock();
      ++written_;
      changed_.notify_all();
    }
  }

  // Waking the thread can take as long as filling a block, so there must be several.
  std::array<std::string, 16> blocks_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<std::size_t> added_{0};
  std::atomic<std::size_t> written_{0};
  bool is_ending_ = false;
  std::thread thread_;
};

LogFile::LogFile(const Output& output, std::string name, Framing framing)
    : output_(output), path_(std::move(name)), framing_(framing), failed_(output.is_muted()) {
  if (failed_) return;
  path_ = output.claim(path_);
  descriptor_ = open_own_file(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC);
  failed_ = descriptor_ < 0;
  if (failed_) output.warn_unwritten(path_, errno);
}

LogFile::~LogFile() {
  behind_.reset();
  if (descriptor_ >= 0) ::close(descriptor_);
}

std::string_view LogFile::add_framing(Until until, std::string_view records) {
  constexpr std::size_t kPage = 4096;
  padded_.clear();
  while (!framing_.record_start.empty()) {
    const std::size_t offset = size_ + padded_.size();
    std::size_t room = kPage - offset % kPage;
    const bool may_stop = until == Until::end_of_block && room == kPage &&
                          (offset + room) % LogBuffer::kCapacity == 0;
    if (may_stop) room -= framing_.trailer.size();
    if (records.size() <= room) break;
    std::size_t cut = last_start(records, framing_.record_start, room);
    const bool is_long_record = cut == std::string_view::npos || (cut == 0 && offset % kPage == 0);
    if (is_long_record) cut = room = std::min(kPage - offset % kPage, records.size());
    padded_.append(records.substr(0, cut)).append(room - cut, ' ');
    records.remove_prefix(cut);
    if (may_stop && !is_long_record) {
      padded_.append(framing_.trailer);
      return records;
    }
  }
  padded_.append(records).append(framing_.trailer);
  return {};
}

void LogFile::set_aside(std::string_view records) {
  const std::lock_guard lock(mutex_);
  set_aside_ += records;
}

std::string_view LogFile::write(std::string_view records, Until until) {
  const std::lock_guard lock(mutex_);
  if (!set_aside_.empty()) write_until(Until::end_of_records, std::exchange(set_aside_, {}));
  return write_until(until, records);
}

std::string_view LogFile::write_until(Until until, std::string_view records) {
  std::string_view left;
  constexpr std::size_t kLarge = 1U << 20U;
  const bool is_left_behind = until == Until::end_of_block && behind_ && size_ >= kLarge;
  const bool is_empty = records.empty();
  if (is_left_behind || !framing_.record_start.empty() || !framing_.trailer.empty()) {
    left = add_framing(until, records);
    records = padded_;
  }
  if (behind_ && !is_left_behind) behind_->wait();
  if (failed_ || is_empty) return {};
  size_ += records.size() - framing_.trailer.size();
  is_left_behind ? behind_->add(padded_) : store(records);
  return left;
}

void LogFile::write_behind_when_large(Warnings& warnings) try {
  constexpr std::size_t kBlockWithFraming = LogBuffer::kCapacity * 5 / 4;
  // On one core, as for a bound rank, the thread would only take turns with the caller.
  const cpu_set_t cores = allowed_cpus();
  if (failed_ || CPU_COUNT(&cores) <= 1) return;
  padded_.reserve(kBlockWithFraming);
  behind_ = std::make_unique<WriteBehind>(warnings, kBlockWithFraming,
                                          [this](std::string_view block) { store(block); });
} catch (const std::system_error&) {
  // With no thread to be had, the callers go on writing.
}

void LogFile::store(std::string_view bytes) {
  if (failed_) return;
  const WriteSignalsHeld held;
  const int error = write_fully(descriptor_, bytes);
  if (error == 0) stored_ += bytes.size() - framing_.trailer.size();
  if (error != 0 || !framing_.trailer.empty())
    ::lseek(descriptor_, static_cast<off_t>(stored_), SEEK_SET);
  if (error == 0) return;

  failed_ = true;
  if (::ftruncate(descriptor_, static_cast<off_t>(stored_)) == 0 && stored_ > 0) {
    write_fully(descriptor_, framing_.trailer);
  }
  output_.warn_unwritten(path_, error);
}

void LogFile::salvage(std::string_view records, std::size_t& offset) const {
  if (behind_) behind_->wait_in_crash();
  const std::string_view earlier = offset == 0 ? std::string_view(set_aside_) : "";
  if (failed_ || earlier.size() + records.size() == 0) return;
  ::lseek(descriptor_, static_cast<off_t>(size_ + offset), SEEK_SET);
  for (const std::string_view part : {earlier, records, framing_.trailer})
    write_fully(descriptor_, part);
  ::lseek(descriptor_, static_cast<off_t>(size_), SEEK_SET);
  offset += earlier.size() + records.size();
}

void LogBuffer::make_room(std::size_t size) {
  const std::string_view left = file_->write(pending(), LogFile::Until::end_of_block);
  commit(Cursor(bytes_.data()));  // Or a crash handler could see the records half moved.
  std::atomic_signal_fence(std::memory_order_seq_cst);
  commit(Cursor(std::copy(left.begin(), left.end(), bytes_.data())));
  if (used_ + size > bytes_.size()) flush();
  if (size > bytes_.size()) bytes_.resize(size);
}

}  // namespace kp
