// Who this process is.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace kp {

struct Process {
  static Process current();

  std::string host;
  int id = 0;
  std::vector<std::string> command;
  std::optional<int> rank;  ///< From the launcher's variables, with no call to MPI.
  std::optional<int> rank_count;

  /// `<host>-<pid>`, which starts the name of each file that we write.
  std::string file_stem() const;
  bool is_one_of_many() const { return rank && rank_count != 1; }
};

double process_cpu_seconds();
std::uint64_t peak_resident_bytes();
std::optional<std::uint64_t> resident_bytes();

}  // namespace kp
