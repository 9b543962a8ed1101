#include "formats/check/record.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <stdexcept>

#include "runtime/base/text.hpp"

namespace kp::check {
namespace {

constexpr std::string_view kRecordMagic = "KPRECORD";
constexpr std::string_view kEndMagic = "KPRECEND";
constexpr std::uint32_t kRecordVersion = 1;
constexpr std::size_t kBufferBytes = 1U << 16U;
constexpr int kMightBeAPipe = O_NONBLOCK;

// The tags of the entries.
constexpr char kView = 'V';
constexpr char kGone = 'G';
constexpr char kName = 'N';
constexpr char kMoment = 'M';

struct Trailer {
  std::uint64_t launches;
  std::uint64_t size;      // Of all before the checksum.
  std::uint64_t checksum;  // Of the same.
  std::array<char, 8> magic;
};
constexpr std::size_t kUnsummed = sizeof(Trailer) - offsetof(Trailer, checksum);

/// FNV-1a, but starting from 0.
std::uint64_t summed(std::uint64_t checksum, std::string_view bytes) {
  for (const char byte : bytes)
    checksum = (checksum ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return checksum;
}

template <class Part>
std::string_view bytes_of(const Part& part) {
  return {reinterpret_cast<const char*>(&part), sizeof(part)};
}

[[noreturn]] void refuse(const std::string& cause) { throw std::runtime_error(cause); }

std::size_t read_at(int descriptor, void* to, std::size_t bytes, std::uint64_t offset) {
  const ssize_t got = pread(descriptor, to, bytes, static_cast<off_t>(offset));
  if (got < 0) refuse(error_text(errno));
  return got;
}

}  // namespace

std::string record_path(const std::string& folder, int rank) {
  return std::filesystem::path(folder) / formatted("rank-{}.kp_record", rank);
}

std::optional<RecordHeader> header_of_record(const std::string& path) {
  RecordHeader header{};
  const OwnFile descriptor(path.c_str(), O_RDONLY | kMightBeAPipe);
  const bool is_whole = pread(descriptor, &header, sizeof(header), 0) == sizeof(header);
  return is_whole && text_in(header.magic) == kRecordMagic ? std::optional(header) : std::nullopt;
}

RecordWriter::RecordWriter(const std::string& path, RecordHeader header)
    : descriptor_(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | kMightBeAPipe) {
  if (descriptor_ < 0) refuse(error_text(errno));
  kRecordMagic.copy(header.magic.data(), header.magic.size());
  header.version = kRecordVersion;
  pending_ = bytes_of(header);
  flush();
}

void RecordWriter::flush() {
  const WriteSignalsHeld held;
  if (const int error = write_fully(descriptor_, pending_); error != 0) refuse(error_text(error));
  checksum_ = summed(checksum_, pending_);
  size_ += pending_.size();
  pending_.clear();
}

template <class... Parts>
void RecordWriter::add(char tag, const Parts&... parts) {
  if (pending_.size() >= kBufferBytes) flush();
  pending_ += tag;
  (pending_.append(bytes_of(parts)), ...);
}

void RecordWriter::add_view(std::uint64_t key, const Digest& digest) { add(kView, key, digest); }

void RecordWriter::drop_view(std::uint64_t key) { add(kGone, key); }

void RecordWriter::add_moment(Moment moment, std::string_view kernel) {
  kernel = as_recorded(kernel);
  const auto slot = static_cast<std::uint16_t>((summed(1, kernel) >> 16U) % kNameSlots);
  if (names_[slot] != kernel) {
    add(kName, slot, static_cast<std::uint16_t>(kernel.size()));
    pending_ += names_[slot] = kernel;
  }
  add(kMoment, moment.order(), slot);
}

void RecordWriter::finish(std::uint64_t launches) {
  pending_.append(bytes_of(launches));
  pending_.append(bytes_of(std::uint64_t{size_ + pending_.size() + 8}));
  flush();
  pending_.append(bytes_of(checksum_)).append(kEndMagic);
  flush();
}

RecordReader::RecordReader(const std::string& path)
    : descriptor_(path.c_str(), O_RDONLY | kMightBeAPipe) {
  if (descriptor_ < 0) refuse(error_text(errno));
  struct stat status {};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) refuse("it is not a file");
  const auto size = static_cast<std::uint64_t>(status.st_size);
  if (size == 0) refuse("it is empty");
  read_at(descriptor_, &header_, sizeof(header_), 0);
  if (bytes_of(header_.magic).substr(0, size) != kRecordMagic.substr(0, size))
    refuse("it is not a record that kp check --record wrote");
  if (header_.version > kRecordVersion) {
    refuse(formatted("it has format version {}, and this release reads up to {}; use a newer one",
                     header_.version, kRecordVersion));
  }
  Trailer trailer{};
  if (size >= sizeof(header_) + sizeof(trailer))
    read_at(descriptor_, &trailer, sizeof(trailer), size - sizeof(trailer));
  if (text_in(trailer.magic) != kEndMagic) {
    refuse(
        formatted("it is cut short after {} bytes: the recorded run died or still runs, or the "
                  "file was not copied whole",
                  size));
  }
  if (trailer.size != size - kUnsummed) {
    refuse(formatted("it is damaged: it has {} bytes, and was written with {}", size,
                     trailer.size + kUnsummed));
  }
  std::uint64_t checksum = 0;
  for (std::uint64_t at = 0; at < trailer.size; at += kBufferBytes) {
    buffer_.resize(std::min<std::uint64_t>(kBufferBytes, trailer.size - at));
    read_at(descriptor_, buffer_.data(), buffer_.size(), at);
    checksum = summed(checksum, buffer_);
  }
  if (checksum != trailer.checksum) refuse("it is damaged: its checksum does not fit");
  buffer_.clear();
  launches_ = trailer.launches;
  offset_ = sizeof(header_);
  end_ = size - sizeof(trailer);
}

void RecordReader::take(void* to, std::size_t bytes) {
  if (buffer_.size() - used_ < bytes) {
    buffer_.erase(0, used_);
    used_ = 0;
    const std::size_t kept = buffer_.size();
    buffer_.resize(kept + std::min<std::uint64_t>(kBufferBytes, end_ - offset_));
    const std::size_t got = read_at(descriptor_, &buffer_[kept], buffer_.size() - kept, offset_);
    buffer_.resize(kept + got);
    offset_ += got;
    if (buffer_.size() < bytes) refuse("it is damaged: it ends within an entry");
  }
  std::memcpy(to, buffer_.data() + used_, bytes);
  used_ += bytes;
}

template <class Part>
Part RecordReader::take() {
  Part part{};
  take(&part, sizeof(part));
  return part;
}

bool RecordReader::advance_to(Moment moment) {
  while (order_ < moment.order() && (used_ < buffer_.size() || offset_ < end_)) {
    const char tag = take<char>();
    if (tag == kView) {
      const auto key = take<std::uint64_t>();
      views_[key] = take<Digest>();
    } else if (tag == kGone) {
      views_.erase(take<std::uint64_t>());
    } else if (tag == kName) {
      std::string& name = names_[take<std::uint16_t>() % kNameSlots];
      name.resize(take<std::uint16_t>());
      take(name.data(), name.size());
    } else if (tag == kMoment) {
      order_ = take<std::uint64_t>();
      name_slot_ = take<std::uint16_t>() % kNameSlots;
    } else {
      refuse("it is damaged: it holds an entry of no known kind");
    }
  }
  return order_ == moment.order();
}

const Digest* RecordReader::find(std::uint64_t key) const {
  const auto found = views_.find(key);
  return found != views_.end() ? &found->second : nullptr;
}

}  // namespace kp::check
