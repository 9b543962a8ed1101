// What the program's processes on this node told `kp run`, and what follows from that.
#pragma once

#include <string>
#include <vector>

#include "runtime/io/journal.hpp"

namespace kp {

class RunJournal {
 public:
  /// Sets the variable that leads the tools to it.
  explicit RunJournal(const std::string& run);
  ~RunJournal();
  RunJournal(const RunJournal&) = delete;
  RunJournal& operator=(const RunJournal&) = delete;

  struct Story {
    JournalEntry process;
    int kokkos_release = 0;
    int signal = 0;
    int write_error = 0;
    bool has_forked = false;
    bool has_ended = false;
    bool is_running = false;
    bool has_profile = false;  ///< Which `kp` has made or marked, since the process could not.

    /// `daemon` leaves by an `_exit` within the C library, which no tool sees.
    bool has_left_as_daemon(int status) const {
      return has_forked && !has_ended && !is_running && signal == 0 && status == 0;
    }
  };
  /// One for each time that Kokkos loaded the tools. `status` is the command's.
  std::vector<Story> stories(int status) const;

 private:
  int descriptor_;
};

/// The signal that a wait status tells of, also as shells pass it on; 0 for none.
int signal_in(int status);

/// A sentence for each way in which processes failed to leave a profile. `status` is the command's.
std::vector<std::string> mishaps_in(const std::vector<RunJournal::Story>& stories, int status);

}  // namespace kp
