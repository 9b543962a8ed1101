#pragma once

#include "runtime/base/growing_list.hpp"
#include "runtime/io/log_file.hpp"
#include "runtime/tool/tool.hpp"

namespace kp {

/// A tool that writes the `<host>-<pid>-<space>.memspace_usage` files: a row for each allocation
/// and free. Of two in a chain, the first does it for both.
class UsageLog : public Tool {
 public:
  static constexpr std::string_view kName = "memspace-usage-writer/1";

  explicit UsageLog(const Context& context);

  /// Needs the event's time.
  void memory(const MemoryEvent& event) override;
  void checkpoint(const Report& report) override;
  void finish_checkpoint() override;
  /// Also makes the files of spaces that had copies but no allocation.
  void report(const Report& report) override;
  void salvage() const override;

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

  bool is_writer_;
  GrowingList<SpaceLog> logs_;
};

/// `<host>-<pid>-<space><extension>`.
std::string file_of_space(const Output& output, const MemorySpace& space,
                          std::string_view extension);

}  // namespace kp
