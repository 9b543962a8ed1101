#include <algorithm>
#include <set>

#include "commands/commands.hpp"
#include "commands/console.hpp"
#include "commands/page_file.hpp"
#include "commands/percentage.hpp"
#include "inputs/all_runs.hpp"
#include "runtime/base/text.hpp"
#include "views/views.hpp"

namespace kp {
namespace {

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
  const DiffRules rules{percentage_in("--fail-above", options.tolerance.value_or("10%")) / 100,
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
