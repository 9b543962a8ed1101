#include "studies/limits.hpp"

#include <algorithm>
#include <cctype>

#include "inputs/problems.hpp"
#include "inputs/typed_amount.hpp"

namespace kp {
namespace {

/// A comma parts two limits only between an amount and a name. After an `@` none does, since a
/// label may hold anything.
std::vector<std::string> pieces_of(const std::string& word) {
  std::vector<std::string> pieces(1);
  for (std::size_t at = 0; at < word.size(); ++at) {
    const std::string_view rest = trimmed(std::string_view(word).substr(at + 1));
    const bool parts = word[at] == ',' && contains(pieces.back(), "=") &&
                       !contains(pieces.back(), "@") &&
                       (rest.empty() || std::isalpha(static_cast<unsigned char>(rest[0])) != 0);
    if (!parts) pieces.back() += word[at];
    if (parts && !rest.empty()) pieces.emplace_back();
  }
  return pieces;
}

Limit parse_limit(std::string_view text) {
  const std::size_t equals = text.rfind('=');
  const std::string_view heading = text.substr(0, equals);
  const std::size_t at = std::min(heading.find('@'), heading.size());
  Limit limit{std::string(trimmed(heading.substr(0, at))),
              std::string(trimmed(heading.substr(std::min(at + 1, heading.size())))),
              std::string(trimmed(text.substr(equals + 1)))};
  if (equals == std::string_view::npos || limit.name.empty() || limit.amount.empty() ||
      (at < heading.size() && limit.region.empty())) {
    fail("--limit is {}, but it takes NAME=AMOUNT or NAME@REGION=AMOUNT, such as memory=2GiB",
         in_quotes(text));
  }
  return limit;
}

const Quantity* quantity_named(const std::vector<Quantity>& all, const std::string& name) {
  const auto plain = [](const std::string& it) {
    return replace_all(replace_all(lower_case(it), "-", "_"), " ", "_");
  };
  const Quantity* alike = nullptr;
  for (const Quantity& it : all) {
    if (it.key == name) return &it;
    if (alike == nullptr && plain(it.key) == plain(name)) alike = &it;
  }
  return alike;
}

std::string why_no_subject(const ProgramReport& report) {
  constexpr std::size_t kMostNames = 8;
  std::vector<std::string> names;
  for (std::size_t i = 0; i < std::min(report.regions.size(), kMostNames); ++i)
    names.push_back(in_quotes(report.regions[i].name));
  return "no region, kernel, path or section has that name" +
         (names.empty() ? "" : ". The longest regions are " + joined(names, ", "));
}

std::string why_no_quantity(const ProgramReport& report, const std::vector<Quantity>& all,
                            const std::string& name) {
  if (const auto seen = report.profile.coverage.find(name);
      seen != report.profile.coverage.end() && !seen->second.is_known())
    return seen->second.why;
  std::vector<std::string> names;
  for (const Quantity& it : all) {
    if (it.value.is_known()) names.push_back(it.key);
  }
  return "nothing of that name was measured. There are " + joined(names, ", ");
}

LimitCheck check_limit(const ProgramReport& report, const Limit& limit) {
  LimitCheck check{limit};
  Quantity& it = check.quantity;
  const std::vector<Quantity> all =
      limit.region.empty() ? quantities_of(report) : quantities_of(report, limit.region);
  if (all.empty()) {
    it.why = why_no_subject(report);
    return check;
  }
  const Quantity* found = quantity_named(all, limit.name);
  if (found == nullptr) {
    it.why = why_no_quantity(report, all, limit.name);
    return check;
  }
  it = *found;
  try {
    check.most = it.unit == Unit::time && ends_with(limit.amount, "%")
                     ? amount_in(limit.amount, Unit::share) * report.time
                     : amount_in(limit.amount, it.unit);
  } catch (const std::runtime_error& error) {
    fail("the limit on {} is {}, but {}", printable(limit.heading()), in_quotes(limit.amount),
         error.what());
  }
  if (!it.value.is_known()) return check;
  // `4.1k` is a little under 4,100 in binary.
  const bool is_over = it.value.value > check.most * (1 + 1e-14);
  if (it.bound != (is_over ? Quantity::Bound::upper : Quantity::Bound::lower))
    check.outcome = is_over ? LimitCheck::Outcome::exceeded : LimitCheck::Outcome::held;
  return check;
}

}  // namespace

std::vector<Limit> parse_limits(const std::vector<std::string>& words) {
  std::vector<Limit> limits;
  for (const std::string& word : words) {
    for (const std::string& piece : pieces_of(word)) limits.push_back(parse_limit(piece));
  }
  return limits;
}

std::vector<LimitCheck> check_limits(const ProgramReport& report,
                                     const std::vector<Limit>& limits) {
  std::vector<LimitCheck> checks;
  checks.reserve(limits.size());
  for (const Limit& limit : limits) checks.push_back(check_limit(report, limit));
  return checks;
}

}  // namespace kp
