// The seats form a tree. Each offers its subtree's result in a file, and its parent claims that by
// renaming it. The child may withdraw it by removing it, and only one of the two can succeed. Once
// claimed, a child waits for the verdict, which comes down the tree as a second renaming.
#include "support/mpi/meeting.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <exception>
#include <limits>
#include <thread>
#include <vector>

#include "runtime/base/file.hpp"
#include "runtime/base/text.hpp"

namespace kp {
namespace {

constexpr std::int64_t kChildren = 32;

class Seat {
 public:
  explicit Seat(const Meeting& meeting) : meeting_(meeting) {}

  Merged take() {
    for (const char* state : {"claimed", "merged", "alone"}) remove(meeting_.seat, state);
    bool is_merged = false;
    try {
      is_merged = gather() && (meeting_.seat == 0 || offer());
    } catch (const std::exception&) {
      is_merged = false;  // The children must still get their verdict.
    }
    for (const int child : claimed_) rename(child, "claimed", is_merged ? "merged" : "alone");
    return !is_merged ? Merged::alone : meeting_.seat == 0 ? Merged::here : Merged::elsewhere;
  }

 private:
  std::string path(int seat, const char* state) const {
    return formatted("{}/.{}-{}.{}", meeting_.folder, meeting_.name, seat, state);
  }
  bool remove(int seat, const char* state) const { return unlink(path(seat, state).c_str()) == 0; }
  bool rename(int seat, const char* from, const char* to) const {
    return std::rename(path(seat, from).c_str(), path(seat, to).c_str()) == 0;
  }

  int levels_below(std::int64_t seat) const {
    int levels = 0;
    while ((seat = seat * kChildren + 1) < meeting_.seats) ++levels;
    return levels;
  }

  /// Looks less and less often, since many ranks share the file system.
  template <class IsDone>
  bool wait(double seconds, IsDone is_done) const {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point start = Clock::now();
    for (;;) {
      // This makes NFS forget which names were missing.
      if (const int folder = open_own_file(meeting_.folder.c_str(), O_RDONLY); folder >= 0)
        close(folder);
      if (is_done()) return true;
      const std::chrono::duration<double> waited = Clock::now() - start;
      if (waited.count() >= seconds) return false;
      const std::chrono::duration<double> pause(std::min(waited.count() / 4, 1.0));
      for (const auto next = Clock::now() + pause; Clock::now() < next;) {
        meeting_.idle();
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      }
    }
  }

  /// An offer outlasts its patience only if its job was killed, and a later one may have its name.
  bool has_fresh_offer(int child) const {
    constexpr double kClockError = 10;
    struct stat file {};
    return stat(path(child, "offered").c_str(), &file) == 0 &&
           std::difftime(std::time(nullptr), file.st_mtime) < meeting_.patience + kClockError;
  }

  bool gather() {
    std::vector<int> missing;
    const std::int64_t first = meeting_.seat * kChildren + 1;
    for (std::int64_t it = first; it < first + kChildren && it < meeting_.seats; ++it)
      missing.push_back(static_cast<int>(it));
    const auto claim = [&](int child) {
      if (!has_fresh_offer(child) || !rename(child, "offered", "claimed")) return false;
      claimed_.push_back(child);
      return true;
    };
    const bool have_all_come = wait(meeting_.patience * levels_below(meeting_.seat), [&] {
      missing.erase(std::remove_if(missing.begin(), missing.end(), claim), missing.end());
      return missing.empty();
    });
    if (!have_all_come) return false;
    std::sort(claimed_.begin(), claimed_.end());
    for (const int child : claimed_) {
      meeting_.absorb(
          read_file_or_throw(path(child, "claimed"), std::numeric_limits<std::int32_t>::max()));
    }
    return true;
  }

  bool offer() const {
    const int seat = meeting_.seat;
    if (replace_file(path(seat, "offered"), meeting_.pack()) != 0) return false;
    const auto is_claimed = [&] { return access(path(seat, "offered").c_str(), F_OK) != 0; };
    if (!wait(meeting_.patience, is_claimed) && remove(seat, "offered")) return false;

    // Each seat above answers in bounded time, so only one that has died lets this run out.
    constexpr double kTimeToMerge = 60;
    const int levels = levels_below(0);
    bool is_merged = false;
    if (!wait((meeting_.patience * (levels + 1) + kTimeToMerge) * levels,
              [&] { return (is_merged = remove(seat, "merged")) || remove(seat, "alone"); }))
      remove(seat, "claimed");
    return is_merged;
  }

  const Meeting& meeting_;
  std::vector<int> claimed_;
};

}  // namespace

Merged Meeting::hold() const { return Seat(*this).take(); }

}  // namespace kp
