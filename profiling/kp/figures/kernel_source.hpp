// The lines of a kernel's source that are worth showing, with their shares of its samples.
#pragma once

#include "figures/report.hpp"

namespace kp {

struct SourceExcerpt {
  struct Line {
    int number;
    double share = 0;
    std::string text = {};
  };

  std::string file;
  std::vector<Line> lines;  ///< In order. Without the text, only those that have a share.
  std::string why_no_text;  ///< A clause that can follow "since"; empty if there is text.
};

/// The files with the most time first. Without samples, the lines from where it is launched.
std::vector<SourceExcerpt> excerpts_of(const ProgramReport& report, const Label& kernel,
                                       bool with_text);

}  // namespace kp
