#include "support/testing.hpp"

namespace kp::test {

::testing::AssertionResult is_clean(const Outcome& outcome) {
  if (outcome.status == 0 && outcome.err.empty()) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "status " << outcome.status << '\n' << outcome.err;
}

::testing::AssertionResult warns_once(const Outcome& outcome,
                                      const std::vector<std::string>& parts) {
  const std::vector<std::string> warnings = outcome.warnings();
  bool holds = outcome.status == 0 && warnings.size() == 1;
  for (const std::string& part : parts) holds = holds && contains(warnings[0], part);
  if (holds) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "status " << outcome.status << '\n' << outcome.err;
}

Json profile_of(const Outcome& outcome) { return Json::parse(outcome.file(".kp.json")); }

Json node_at(const Json& profile, const std::vector<std::string>& names) {
  const Json& nodes = profile.at("nodes");
  std::size_t at = 0;
  for (const std::string& name : names) {
    const std::size_t parent = at;
    do {
      if (++at == nodes.size()) return {};
    } while (nodes[at].at("parent") != parent || nodes[at].at("name") != name);
  }
  return nodes[at];
}

Json item_with(const Json& array, const std::string& key, const Json& value) {
  for (const Json& item : array) {
    if (item.value(key, Json()) == value) return item;
  }
  return {};
}

std::vector<std::string> tree_shape(const std::string& report) {
  std::vector<std::string> shape;
  for (const std::string& line : lines(report.substr(0, report.find("BOTTOM-UP")))) {
    const std::size_t arrow = line.find("|->");
    if (arrow == std::string::npos) {
      const std::size_t marks = line.find_first_not_of("| ");
      if (!shape.empty() && marks != std::string::npos && line[marks] == '(')
        shape.back() += line.substr(marks - 1);
      continue;
    }
    std::size_t at = arrow;
    for (int word = contains(line, "% ------ ") ? 7 : 8; word > 0; --word)
      at = line.find(' ', at) + 1;
    shape.push_back(std::string(arrow / 2, ' ') + line.substr(at));
  }
  return shape;
}

}  // namespace kp::test

// PAPI never frees the name of its working directory, nor the state of threads that have ended.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" const char* __lsan_default_suppressions() { return "leak:getcwd\nleak:libpapi.so"; }
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" const char* __lsan_default_options() { return "print_suppressions=0"; }
