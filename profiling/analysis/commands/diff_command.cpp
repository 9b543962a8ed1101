#include <algorithm>
#include <set>

#include "commands/commands.hpp"
#include "commands/console.hpp"
#include "commands/page_file.hpp"
#include "inputs/all_runs.hpp"
#include "runtime/base/text.hpp"
#include "runtime/io/setting.hpp"
#include "views/views.hpp"

namespace kp {
namespace {

double tolerance_in(const std::string& text) {
  constexpr Setting kTolerance{"", Setting::Type::percent, "", ""};
  const std::optional<double> percent = kTolerance.read(trimmed(text));
  if (!percent || *percent < 0) {
    throw std::runtime_error(formatted(
        "--fail-above is {}, but it takes a percentage such as 10% or 2.5%", in_quotes(text)));
  }
  if (*percent > 0 && *percent < 1 && !contains(text, "%")) {
    throw std::runtime_error(
        formatted("--fail-above {0} may mean {0}% or {1:g}%; write the one you mean", *percent,
                  *percent * 100));
  }
  return *percent / 100;
}

std::vector<Counted> counted_in(const std::vector<std::string>& lists) {
  std::set<Counted> chosen;
  const std::vector<std::string> words = split(lower_case(joined(lists, ",")), ", ");
  for (const std::string& word :
       words.empty() && !lists.empty() ? std::vector{std::string()} : words) {
    const auto* known = std::find(kCountedNames.begin(), kCountedNames.end(), word);
    if (known == kCountedNames.end()) {
      throw std::runtime_error(
          formatted("--fail-on has {}, but it takes any of {}", in_quotes(word),
                    joined({kCountedNames.begin(), kCountedNames.end()}, ",")));
    }
    chosen.insert(static_cast<Counted>(known - kCountedNames.begin()));
  }
  return {chosen.begin(), chosen.end()};
}

}  // namespace

int diff_command(const DiffOptions& options) {
  const DiffRules rules{tolerance_in(options.tolerance.value_or("10%")),
                        options.tolerance || options.fail_on.empty(), counted_in(options.fail_on)};
  if (!options.html.empty()) refuse_to_overwrite(options.html);
  Problems problems;
  const std::vector<Repeats> before = sort_into_repeats(read_all_runs({options.before}, problems));
  const std::vector<Repeats> after = sort_into_repeats(read_all_runs({options.after}, problems));
  const bool all_read = complain_of(problems);
  if (before.empty() || after.empty()) return kBadUse;

  const Diff diff(before, after, rules);
  if (options.format == "json") {
    print(json_of(diff));
  } else {
    print_document(document_of(diff, options.rows), options.format);
  }
  if (diff.programs.empty()) throw std::runtime_error("the sides have no program in common");
  if (!options.html.empty()) write_page(options.html, page_data_of(diff));
  if (!all_read) return kBadUse;
  if (diff.count(Ruling::regression) > 0) return kRegression;
  if (diff.is_unchecked())
    throw std::runtime_error("--fail-on asks for counts that cannot be checked");
  return 0;
}

}  // namespace kp
