#include "launch/line_finder.hpp"

#include <poll.h>
#include <sys/inotify.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <filesystem>

#include "formats/profile/profile_json.hpp"
#include "inputs/program.hpp"
#include "runtime/base/text.hpp"

namespace kp {
namespace {

/// False if it is not the profile that we wait for.
bool add_lines_to(const std::string& path, const std::string& run) try {
  const ResultFile file = read_heading(path);
  if (file.identity.run != run || file.ending != Occasion::finalize || file.ranks[0] != 0)
    return false;
  const ProgramFiles files{{file}, false, {}};
  Problems left_to_the_summary;
  if (const auto program = read_program({run, {}}, files, 0, left_to_the_summary))
    store_symbols(*program, files, left_to_the_summary);
  return true;
} catch (const std::exception&) {
  return false;
}

void serve(int socket, const std::string& folder, const std::string& run) {
  const int watch = inotify_init();
  if (inotify_add_watch(watch, folder.c_str(), IN_MOVED_TO) < 0) return;
  std::array<pollfd, 2> sources{{{socket, POLLIN, 0}, {watch, POLLIN, 0}}};
  std::array<char, 4096> events{};
  while (poll(sources.data(), sources.size(), -1) > 0 && sources[0].revents == 0) {
    const ssize_t size = read(watch, events.data(), events.size());
    inotify_event event{};
    for (ssize_t at = 0; at < size; at += static_cast<ssize_t>(sizeof(event) + event.len)) {
      std::memcpy(&event, events.data() + at, sizeof(event));
      const char* name = event.len > 0 ? events.data() + at + sizeof(event) : "";
      if (ends_with(name, kProfileSuffix) &&
          add_lines_to(std::filesystem::path(folder) / name, run))
        return;
    }
  }
}

}  // namespace

LineFinder::LineFinder(const std::string& folder, const std::string& run) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  // As an orphan, it cannot pass for something that the program left running.
  const pid_t parent = fork();
  if (parent == 0) {
    for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, ends[0]}) {
      if (descriptor != ends[1]) close(descriptor);
    }
    if (fork() == 0) serve(ends[1], folder, run);
    _exit(0);
  }
  close(ends[1]);
  if (parent > 0) waitpid(parent, nullptr, 0);
  socket_ = ends[0];
}

LineFinder::~LineFinder() {
  if (socket_ < 0) return;
  // If it takes longer, the summary does the same work, where Ctrl-C can end it.
  constexpr int kLongestWait = 5000;
  shutdown(socket_, SHUT_WR);
  pollfd ending{socket_, POLLIN, 0};
  poll(&ending, 1, kLongestWait);
  close(socket_);
}

}  // namespace kp
