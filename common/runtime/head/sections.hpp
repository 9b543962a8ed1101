// Turns profile-section callbacks into well-formed section events.
#pragma once

#include "runtime/head/run_state.hpp"
#include "runtime/tool/tool.hpp"

namespace kp {

class Sections {
 public:
  explicit Sections(RunState& run) : run_(run) {}

  std::uint32_t create(const char* label);
  void take_step(std::uint32_t id, SectionStep step);
  /// Stops those still running, flagged. Needs a pause.
  void abandon_all(bool warn);

 private:
  void tell(const Section& section, SectionStep step) const;
  void stop(Section& section, bool unfinished);

  RunState& run_;
  std::uint32_t latest_id_ = 0;
};

}  // namespace kp
