#pragma once

#include <memory>

#include "runtime/base/growing_list.hpp"
#include "runtime/io/log_file.hpp"
#include "runtime/tool/tool.hpp"

namespace kp {

/// The `<host>-<pid>-<space>.memspace_usage` files: a row for each allocation and free.
class UsageLog {
 public:
  static constexpr std::string_view kName = "memspace-usage-writer/1";

  /// Two tools write these files. The first of a chain to make a UsageLog does it for both.
  explicit UsageLog(const Run& run);

  /// Needs the event's time.
  void add(const MemoryEvent& event);
  void checkpoint();
  void finish_checkpoint();
  /// Also makes the files of spaces that had copies but no allocation.
  void report(const Report& report);
  void salvage() const;

 private:
  struct SpaceLog {
    SpaceLog(const Output& output, const MemorySpace& of_space);

    const MemorySpace& space;
    LogFile file;
    LogBuffer buffer{file};
    Nanoseconds process_peak_time = 0;
    std::uint64_t process_peak = 0;
  };
  SpaceLog& log_of(const MemorySpace& space);

  const Run& run_;
  bool is_writer_;
  GrowingList<SpaceLog> logs_;
};

/// `<host>-<pid>-<space><extension>`.
std::string file_of_space(const Output& output, const MemorySpace& space,
                          std::string_view extension);

}  // namespace kp
