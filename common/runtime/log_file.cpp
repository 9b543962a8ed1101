#include "runtime/log_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "runtime/file.hpp"

namespace kp {

LogFile::LogFile(const Output& output, std::string name, std::string_view trailer)
    : output_(output), path_(std::move(name)), trailer_(trailer), failed_(output.is_muted()) {
  if (failed_) return;
  path_ = output.path_of(path_);
  descriptor_ = ::open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  failed_ = descriptor_ < 0;
  if (failed_) output.warn_unwritten(path_, errno);
}

LogFile::~LogFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void LogFile::write(std::string_view records) {
  const std::lock_guard lock(mutex_);
  if (failed_ || records.empty()) return;
  const WriteSignalsHeld held;
  int error = write_fully(descriptor_, records);
  if (error == 0) error = write_fully(descriptor_, trailer_);
  if (error == 0) size_ += records.size();
  if (error != 0 || !trailer_.empty()) ::lseek(descriptor_, static_cast<off_t>(size_), SEEK_SET);
  if (error == 0) return;

  failed_ = true;
  output_.warn_unwritten(path_, error);
  if (::ftruncate(descriptor_, static_cast<off_t>(size_)) == 0 && size_ > 0) {
    write_fully(descriptor_, trailer_);
  }
}

void LogFile::salvage(std::string_view records, std::size_t& offset) const {
  if (failed_ || records.empty()) return;
  ::lseek(descriptor_, static_cast<off_t>(size_ + offset), SEEK_SET);
  write_fully(descriptor_, records);
  write_fully(descriptor_, trailer_);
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
