#include "runtime/base/file.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <stdexcept>
#include <vector>

#include "runtime/base/process_hooks.hpp"
#include "runtime/base/text.hpp"

namespace kp {
namespace {

std::atomic<OwnTraffic*> g_traffic{nullptr};

// No descriptor with FD_CLOEXEC comes through an `exec`.
bool is_missing(int descriptor) {
  const ProcessHooks* hooks = process_hooks();
  return fcntl(descriptor, F_GETFD) != 0 ||
         (hooks != nullptr && hooks->was_closed_at_start[descriptor]);
}

const std::array<bool, 3> kIsMissing{is_missing(0), is_missing(1), is_missing(2)};

}  // namespace

bool was_inherited(int descriptor) {
  return descriptor < 0 || descriptor > STDERR_FILENO || !kIsMissing[descriptor];
}

int open_own_file(const char* path, int flags) {
  int descriptor = ::open(path, flags | O_CLOEXEC, 0666);
  // A program that has used up its descriptors is about to fail, and needs its profile most.
  if (rlimit limit{}; descriptor < 0 && errno == EMFILE && getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    const rlimit raised{limit.rlim_max, limit.rlim_max};
    setrlimit(RLIMIT_NOFILE, &raised);
    descriptor = ::open(path, flags | O_CLOEXEC, 0666);
    setrlimit(RLIMIT_NOFILE, &limit);
  }
  if (descriptor < 0 || descriptor > STDERR_FILENO) return descriptor;
  const int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  ::close(descriptor);
  return moved;
}

OwnFile::~OwnFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void count_traffic_in(OwnTraffic& traffic) { g_traffic = &traffic; }

void count_as_written(std::size_t bytes) {
  if (OwnTraffic* traffic = g_traffic) traffic->written += bytes;
}

WriteSignalsHeld::WriteSignalsHeld() {
  sigemptyset(&held_);
  sigaddset(&held_, SIGPIPE);
  sigaddset(&held_, SIGXFSZ);
  sigset_t before;
  pthread_sigmask(SIG_BLOCK, &held_, &before);
  for (const int signal : {SIGPIPE, SIGXFSZ}) {
    if (sigismember(&before, signal) == 1) sigdelset(&held_, signal);
  }
}

WriteSignalsHeld::~WriteSignalsHeld() {
  const int error = errno;
  const timespec no_wait{};
  while (sigtimedwait(&held_, nullptr, &no_wait) > 0) {
  }
  pthread_sigmask(SIG_UNBLOCK, &held_, nullptr);
  errno = error;
}

int write_fully(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return errno;
    if (written <= 0) continue;
    count_as_written(static_cast<std::size_t>(written));
    bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  return 0;
}

int write_to(std::FILE* stream, std::string_view bytes) {
  if (!was_inherited(fileno(stream))) return EBADF;
  const WriteSignalsHeld held;
  count_as_written(bytes.size());
  const bool written = std::fwrite(bytes.data(), 1, bytes.size(), stream) == bytes.size();
  return written && std::fflush(stream) == 0 ? 0 : errno;
}

int replace_file(const std::string& path, std::string_view content) {
  const WriteSignalsHeld held;
  const std::string draft = formatted("{}.{}.tmp", path, getpid());
  const int descriptor = open_own_file(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC);
  if (descriptor < 0) return errno;
  int error = write_fully(descriptor, content);
  if (::close(descriptor) != 0 && error == 0) error = errno;
  if (error == 0 && std::rename(draft.c_str(), path.c_str()) != 0) error = errno;
  if (error != 0) ::unlink(draft.c_str());
  return error;
}

FileContent read_file(const std::string& path, std::size_t limit) {
  const OwnFile descriptor(path.c_str(), O_RDONLY);
  if (descriptor < 0) return {{}, error_text(errno)};
  FileContent content;
  struct stat status {};
  ::fstat(descriptor, &status);
  std::vector<char> block(std::min<std::size_t>(limit, 1U << 16U));
  content.bytes.reserve(std::min(static_cast<std::size_t>(status.st_size), limit) + 16);
  while (content.error.empty()) {
    if (std::max(static_cast<std::size_t>(status.st_size), content.bytes.size()) > limit) {
      content.error = formatted("it is larger than the limit of {} MiB", limit >> 20U);
      break;
    }
    const ssize_t count = ::read(descriptor, block.data(), block.size());
    if (count == 0) break;
    if (count > 0) content.bytes.append(block.data(), static_cast<std::size_t>(count));
    if (count < 0 && errno != EINTR) content.error = error_text(errno);
  }
  if (OwnTraffic* traffic = g_traffic) traffic->read += content.bytes.size();
  return content;
}

std::string read_file_or_throw(const std::string& path, std::size_t limit) {
  FileContent file = read_file(path, limit);
  if (!file.error.empty()) throw std::runtime_error(file.error);
  return std::move(file.bytes);
}

}  // namespace kp
