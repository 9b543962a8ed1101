#include "runtime/head/sections.hpp"

namespace kp {

void Sections::tell(const Section& section, SectionStep step) const {
  run_.chain.tell(run_.chain.route(Kind::section).all, run_.chain.size(),
                  [&](Tool& tool) { tool.section(section, step); });
}

std::uint32_t Sections::create(const char* label) {
  const std::lock_guard lock(run_.rare_events);
  Section& section = run_.facts.sections[++latest_id_];
  section.id = latest_id_;
  section.label = label;
  tell(section, SectionStep::create);
  return section.id;
}

void Sections::stop(Section& section, bool unfinished) {
  section.stop = now();
  section.running = false;
  section.unfinished = unfinished;
  tell(section, SectionStep::stop);
}

void Sections::take_step(std::uint32_t id, SectionStep step) {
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

void Sections::abandon_all(bool warn) {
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

}  // namespace kp
