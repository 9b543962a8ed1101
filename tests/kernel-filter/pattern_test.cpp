// The filter's patterns against std::regex, which people's filter files were written for.
#include "support/pattern/pattern.hpp"

#include <random>
#include <regex>

#include "support/testing.hpp"

namespace kp::test {
namespace {

std::optional<std::regex> standard_expression(const std::string& text) try {
  return std::regex(text);
} catch (const std::regex_error&) {
  return std::nullopt;
}

/// Nothing if it is too costly.
std::optional<bool> verdict_of(const Pattern& pattern, std::string_view label) {
  Warnings warnings;
  warnings.mute();
  const bool matches = pattern.matches(label, warnings);
  EXPECT_FALSE(matches && !warnings.entries().empty());
  return warnings.entries().empty() ? std::optional(matches) : std::nullopt;
}

/// Returns how many of `labels` matched.
int expect_as_standard(const std::string& text, const std::vector<std::string>& labels) {
  const std::optional<std::regex> standard = standard_expression(text);
  if (!standard) {
    EXPECT_THROW(Pattern{text}, std::runtime_error) << text;
    return 0;
  }
  const Pattern pattern(text);
  int matched = 0;
  for (const std::string& label : labels) {
    const bool expected = std::regex_match(label, *standard);
    EXPECT_EQ(verdict_of(pattern, label), expected) << text << " on " << label;
    matched += expected ? 1 : 0;
  }
  return matched;
}

TEST(Pattern, EachConstructMeansWhatItDoesToTheStandardLibrary) {
  const std::vector<std::string> labels{
      "",    "a",   "aa", "aaa", "ab", "abab",         "a-b", "a b", "A_1", "42",
      "a\n", "a]}", "-",  "\t",  "\b", "ns::F<int>/T", "é",   "a.b", "aba"};
  for (const std::string& text : split(
           R"(a* a+? a{2} a{2,} a{1,2} a{0} (ab)+ (?:a|b)* (ab)\1 (a|b)b\1 (?=(a))\1b .* a. ..
              (?!a).* (?=a).+ ^a$ a\b.* a\B. \w+ \W \d+ \D+ a\sb \S+ [a-c]+ [^a]* [a-] [-a] []
              [^]* [\w-]+ [\d\s]+ [[:alpha:]_]+ [[:upper:]]_[[:digit:]] [[.a.]] [\b] a]} \x61
              \u0061 \t a\n a\.b ns::F<.*>/T é a| (|a)* (a*)*b () (a a) [a *a a{2,1} \
              [b-a] [\w-a] (?<a) \1 [[:odd:]] \xg ^* a{1000}{1000}
              ns::F\<int\>\/T \h \v [\w[] [[\]] [a\-c] a$\n (?i)a (?R) (*F))",
           " \n")) {
    expect_as_standard(text, labels);
  }
}

TEST(Pattern, RandomOnesMatchAsTheyDoInTheStandardLibrary) {
  std::mt19937 random(1);  // NOLINT(cert-msc51-cpp)
  const auto draw = [&](const std::vector<std::string>& pieces, std::size_t most) {
    std::string text;
    for (std::size_t left = random() % (most + 1); left > 0; --left)
      text += pieces[random() % pieces.size()];
    return text;
  };
  const std::vector<std::string> pieces = split(
      R"(a b a b . [ab] [^a] \w - * + ? *? {2} {1,2} ( (?: ) ) | $ (?!b) (?=a*b) (a|ab) (b*))",
      " ");
  // Boost takes a repeated look-ahead, and has its own meanings for a repeated repeat.
  const std::regex differs(R"([*+?}]([*+{]|\?\?)|\(\?[=!][^)]*\)[*+?{])");
  constexpr int kRounds = KP_IS_SANITIZED ? 300 : 3000;
  int matched = 0;
  for (int round = 0; round < kRounds && !HasFailure(); ++round) {
    std::vector<std::string> labels(8);
    for (std::string& label : labels) label = draw({"a", "b", "a", "-"}, 4);
    const std::string text = draw(pieces, 6);
    if (!std::regex_search(text, differs)) matched += expect_as_standard(text, labels);
  }
  EXPECT_GT(matched, kRounds / 3);
}

TEST(Pattern, WorkIsBoundedWhateverTheLabel) {
  const std::string label(100000, 'a');
  EXPECT_EQ(verdict_of(Pattern("(?:(?!b).)*"), label), true);
  EXPECT_EQ(verdict_of(Pattern("(?:(?=a*$).)*"), label), std::nullopt);
  EXPECT_EQ(verdict_of(Pattern(".*a.*a.*b.*"), std::string(200, 'a')), false);
}

TEST(Pattern, OneThatKeepsFailingGetsLessForEachLabel) {
  const Pattern pattern("(?:(?=a*$).)*");
  const std::string affordable(1000, 'a');
  for (int costly = 0; costly < 3; ++costly) {
    EXPECT_EQ(verdict_of(pattern, affordable), true);
    EXPECT_EQ(verdict_of(pattern, std::string(100000, 'a')), std::nullopt);
  }
  EXPECT_EQ(verdict_of(pattern, affordable), std::nullopt);
  EXPECT_EQ(verdict_of(pattern, std::string(100, 'a')), true);
}

TEST(Pattern, DeepGroupsAndLongPatternsAreRefused) {
  EXPECT_EQ(verdict_of(Pattern(std::string(100, '(') + 'a' + std::string(100, ')')), "a"), true);
  EXPECT_THROW(Pattern(std::string(4000, '(') + std::string(4000, ')')), std::runtime_error);
  EXPECT_THROW(Pattern(std::string(101, '(') + std::string(101, ')')), std::runtime_error);
  EXPECT_THROW(Pattern(std::string(9000, 'a')), std::runtime_error);
}

}  // namespace
}  // namespace kp::test
