#include "runtime/log_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "runtime/file.hpp"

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
  path_ = output.path_of(path_);
  descriptor_ = ::open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  failed_ = descriptor_ < 0;
  if (failed_) output.warn_unwritten(path_, errno);
}

LogFile::~LogFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

std::string_view LogFile::padded_to_pages(std::string_view records) {
  constexpr std::size_t kPage = 4096;
  padded_.clear();
  while (true) {
    const std::size_t room = kPage - (size_ + padded_.size()) % kPage;
    if (records.size() <= room) return padded_.append(records);
    std::size_t cut = last_start(records, framing_.record_start, room);
    if (cut == std::string_view::npos || (cut == 0 && room == kPage)) cut = room;  // A long record.
    padded_.append(records.substr(0, cut)).append(room - cut, ' ');
    records.remove_prefix(cut);
  }
}

void LogFile::write(std::string_view records) {
  const std::lock_guard lock(mutex_);
  if (failed_ || records.empty()) return;
  if (!framing_.record_start.empty()) records = padded_to_pages(records);
  const WriteSignalsHeld held;
  int error = write_fully(descriptor_, records);
  if (error == 0) error = write_fully(descriptor_, framing_.trailer);
  if (error == 0) size_ += records.size();
  if (error != 0 || !framing_.trailer.empty())
    ::lseek(descriptor_, static_cast<off_t>(size_), SEEK_SET);
  if (error == 0) return;

  failed_ = true;
  output_.warn_unwritten(path_, error);
  if (::ftruncate(descriptor_, static_cast<off_t>(size_)) == 0 && size_ > 0) {
    write_fully(descriptor_, framing_.trailer);
  }
}

void LogFile::salvage(std::string_view records, std::size_t& offset) const {
  if (failed_ || records.empty()) return;
  ::lseek(descriptor_, static_cast<off_t>(size_ + offset), SEEK_SET);
  write_fully(descriptor_, records);
  write_fully(descriptor_, framing_.trailer);
  ::lseek(descriptor_, static_cast<off_t>(size_), SEEK_SET);
  offset += records.size();
}

void LogBuffer::flush() {
  file_->write(pending());
  used_ = 0;
}

void LogBuffer::make_room(std::size_t size) {
  flush();
  if (size > bytes_.size()) bytes_.resize(size);
}

}  // namespace kp
