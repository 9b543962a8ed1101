#include "runtime/io/log_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "runtime/base/file.hpp"
#include "runtime/io/write_behind.hpp"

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

void LogFile::write_set_aside() {
  if (!set_aside_.empty()) write_until(Until::end_of_records, std::exchange(set_aside_, {}));
}

void LogFile::write(std::string_view records) {
  const std::lock_guard lock(mutex_);
  write_set_aside();
  write_until(Until::end_of_records, records);
}

std::string_view LogFile::write_block(std::string_view records) {
  const std::lock_guard lock(mutex_);
  write_set_aside();
  return write_until(Until::end_of_block, records);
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
  if (failed_ || !WriteBehind::has_another_core()) return;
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

void LogBuffer::flush() {
  file_->write(pending());
  used_ = 0;
}

void LogBuffer::set_aside() {
  file_->set_aside(pending());
  used_ = 0;
}

void LogBuffer::make_room(std::size_t size) {
  const std::string_view left = file_->write_block(pending());
  commit(Cursor(bytes_.data()));  // Or a crash handler could see the records half moved.
  std::atomic_signal_fence(std::memory_order_seq_cst);
  commit(Cursor(std::copy(left.begin(), left.end(), bytes_.data())));
  if (used_ + size > bytes_.size()) flush();
  if (size > bytes_.size()) bytes_.resize(size);
}

}  // namespace kp
