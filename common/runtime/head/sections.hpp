// Turns profile-section callbacks into well-formed section events.
#pragma once

#include "runtime/head/run_state.hpp"

namespace kp {

class Sections {
 public:
  explicit Sections(RunState& run) : run_(run) {}

  std::uint32_t create(const char* label) {
    const std::lock_guard lock(run_.rare_events);
    Section& section = run_.facts.sections[++latest_id_];
    section.id = latest_id_;
    section.label = label;
    tell(section, SectionStep::create);
    return section.id;
  }

  void take_step(std::uint32_t id, SectionStep step) {
    const std::lock_guard lock(run_.rare_events);
    const auto found = run_.facts.sections.find(id);
    if (found == run_.facts.sections.end()) {
      run_.warnings.warn("unknown section", "section {} does not exist; ignoring the call.", id);
      return;
    }
    Section& section = found->second;
    if (step == SectionStep::destroy) {
      if (section.running) stop(section, true);
      tell(section, step);
      run_.facts.sections.erase(found);
    } else if (section.running == (step == SectionStep::start)) {
      run_.warnings.warn("section out of order", "section {} was {}; ignoring the call.",
                         in_quotes(section.label),
                         section.running ? "started while running" : "stopped while not running");
    } else if (section.running) {
      stop(section, false);
    } else {
      section.start = now();
      section.running = true;
      tell(section, step);
    }
  }

  /// Stops those still running, flagged. Needs a pause.
  void abandon_all(bool warn) {
    for (auto& [id, section] : run_.facts.sections) {
      if (!section.running) continue;
      if (warn) {
        run_.warnings.warn("open section",
                           "section {} was still running at the end; it was stopped there.",
                           in_quotes(section.label));
      }
      stop(section, true);
    }
  }

 private:
  void tell(const Section& section, SectionStep step) const {
    run_.chain.tell(Kind::section, [&](Tool& tool) { tool.section(section, step); });
  }

  void stop(Section& section, bool unfinished) {
    section.stop = now();
    section.running = false;
    section.unfinished = unfinished;
    tell(section, SectionStep::stop);
  }

  RunState& run_;
  std::uint32_t latest_id_ = 0;
};

}  // namespace kp
