// What every test file needs.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "runtime/base/text.hpp"
#include "support/job.hpp"

namespace kp::test {

using Json = nlohmann::json;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ContainsRegex;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::Ge;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::IsSupersetOf;
using ::testing::Le;
using ::testing::MatchesRegex;
using ::testing::Not;
using ::testing::SizeIs;
using ::testing::StartsWith;

/// The job ended with status 0 and printed nothing on stderr.
::testing::AssertionResult is_clean(const Outcome& outcome);
/// The job ended with status 0 and gave just one warning, which holds all of `parts`.
::testing::AssertionResult warns_once(const Outcome& outcome,
                                      const std::vector<std::string>& parts);

Json profile_of(const Outcome& outcome);
/// The node with these names from the top down; null if there is none.
Json node_at(const Json& profile, const std::vector<std::string>& names);
/// The item of `array` whose `key` is `value`; null if there is none.
Json item_with(const Json& array, const std::string& key, const Json& value);

/// The top-down tree of a space-time-stack report, with calls, names and marks but no figures.
std::vector<std::string> tree_shape(const std::string& report);

}  // namespace kp::test
