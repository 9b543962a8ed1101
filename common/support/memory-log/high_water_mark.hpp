#pragma once

#include "runtime/tool/tool.hpp"

namespace kp {

/// What the two tools that print the process's peak resident memory share.
class HighWaterMarkTool : public Tool {
 protected:
  using Tool::Tool;

  static double peak_kilobytes() { return static_cast<double>(peak_resident_bytes() >> 10U); }

  void print_banner() const {
    output().print(formatted("KokkosP: High Water Mark Library Initialized {}\n", sequence_note()));
  }

  void print_peak(const Report& report, double kilobytes, std::string_view more_lines = {}) const {
    output().print(
        formatted("\nKokkosP: {}\nKokkosP: High water mark memory consumption: {:.0f} kB\n{}\n",
                  report.is_partial() ? kPartialNotice : "Finalization of profiling library.",
                  kilobytes, more_lines),
        true);
  }
};

}  // namespace kp
