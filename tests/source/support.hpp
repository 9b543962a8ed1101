#pragma once

#include "kp/support.hpp"

namespace kp::test {

/// Such as `planted_lines.cpp:12`, for the line of `file` that ends in `// [mark]`.
inline std::string marked_line(const std::string& mark,
                               const std::string& file = "planted_lines.cpp",
                               const std::string& folder = "source") {
  const std::string text = read(source_file(formatted("tests/{}/{}", folder, file)));
  const std::string before = text.substr(0, text.find("// [" + mark + "]"));
  return formatted("{}:{}", file, std::count(before.begin(), before.end(), '\n') + 1);
}

inline std::vector<std::string> sources_of(const Json& item) {
  std::vector<std::string> texts;
  for (const Json& place : item.at("sources")) texts.push_back(place.at("text"));
  return texts;
}

#ifdef KP_JSONSCHEMA
inline ::testing::AssertionResult fits_the_schema(const Outcome& run) {
  const Outcome check = Job().run({KP_JSONSCHEMA, "-i", run.files(".kp.json").at(0),
                                   source_file("docs/kp-profile.schema.json")});
  return ::testing::AssertionResult(check.status == 0) << check.err;
}
#endif

}  // namespace kp::test
