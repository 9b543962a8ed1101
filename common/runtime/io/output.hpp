#pragma once

#include <pthread.h>

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "runtime/io/journal.hpp"
#include "runtime/io/process.hpp"
#include "runtime/io/settings.hpp"
#include "runtime/io/warnings.hpp"

namespace kp {

/// Where tools print and write. On a rank that `KOKKOS_TOOLS_RANKS` leaves out, nowhere.
class Output {
 public:
  Output(Warnings& warnings, const Journal& journal) : warnings_(warnings), journal_(journal) {}
  void configure(const Settings& settings, const Process& process);

  void set_rank(int rank);
  bool is_muted() const { return muted_; }

  /// Prints to stdout in one piece, in order with what the program prints.
  void print(std::string_view text, bool flush = false) const;
  /// Prints through `std::cout`, which programs redirect to capture a report.
  void print_to_cout(std::string_view text) const;
  /// From now on the program's stream objects may be gone, or in use by another thread.
  void avoid_cout(bool avoid) { cout_avoided_ = avoid; }

  /// `<host>-<pid>` and `suffix`.
  std::string file_name(std::string_view suffix) const { return stem_ + std::string(suffix); }
  /// The full path of `name` in the output folder, which is made if it is missing.
  std::string path_of(const std::string& name) const;
  /// The path for a file that is about to be opened and filled. See `write_file` on its name.
  std::string claim(const std::string& name) const;
  /// Removes a file if it was written in this run.
  void remove_file(const std::string& name) const;

  /// Replaces a file atomically. If that fails: a warning, and `summary` goes to stderr instead.
  /// Process ids repeat, so a name from `file_name` that another run has taken gets `_2` after the
  /// pid, which `path_of` then gives too.
  bool write_file(const std::string& name, std::string_view content,
                  std::string_view summary) const;
  void warn_unwritten(const std::string& path, int error) const;

 private:
  bool cout_has_its_own_buffer() const;
  /// Calls `fill` with the path that `name` has in this run, and returns what it does.
  int with_own_path(const std::string& name,
                    const std::function<int(const std::string&)>& fill) const;

  Warnings& warnings_;
  const Journal& journal_;
  mutable std::mutex claims_mutex_;
  mutable std::map<std::string, std::string> claimed_;  // The names in use, by those asked for.
  std::string folder_;
  std::string stem_;
  std::vector<std::pair<int, int>> ranks_;
  pthread_t first_thread_{};
  mutable std::atomic<bool> has_failed_{false};
  bool muted_ = false;
  bool cout_avoided_ = false;
};

/// One line of text between two rules, as connectors announce themselves.
inline std::string banner(std::string_view text) {
  const std::string rule = std::string(59, '-') + '\n';
  return rule + "KokkosP: " + std::string(text) + '\n' + rule;
}

}  // namespace kp
