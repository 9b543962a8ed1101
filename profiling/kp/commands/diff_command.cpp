#include <algorithm>
#include <set>

#include "commands/commands.hpp"
#include "inputs/problems.hpp"
#include "inputs/program.hpp"
#include "render/console.hpp"
#include "runtime/base/text.hpp"
#include "sections/studies.hpp"

namespace kp {
namespace {

std::vector<Counted> counted_in(const std::vector<std::string>& lists) {
  std::set<Counted> chosen;
  const std::vector<std::string> words = split(lower_case(joined(lists, ",")), ", ");
  for (const std::string& word :
       words.empty() && !lists.empty() ? std::vector{std::string()} : words) {
    const auto* known = std::find(kCountedNames.begin(), kCountedNames.end(), word);
    if (known == kCountedNames.end()) {
      fail("--fail-on has {}, but it takes any of {}", in_quotes(word),
           joined({kCountedNames.begin(), kCountedNames.end()}, ","));
    }
    chosen.insert(static_cast<Counted>(known - kCountedNames.begin()));
  }
  return {chosen.begin(), chosen.end()};
}

}  // namespace

int diff_command(const DiffOptions& options) {
  const DiffRules rules{percentage_in("--fail-above", options.tolerance.value_or("10%")) / 100,
                        options.tolerance || options.fails_on_noise || options.fail_on.empty(),
                        counted_in(options.fail_on)};
  refuse_to_overwrite(options.html);
  Problems problems;
  RunsOfASide before = read_all_runs({options.before}, problems);
  RunsOfASide after = read_all_runs({options.after}, problems);
  complain_of(problems);
  if (before.empty() || after.empty()) return kBadUse;

  const Diff diff(std::move(before), std::move(after), rules, std::move(problems));
  if (options.format == "json") {
    print(json_of(diff));
  } else {
    print_document(documents_of(diff, Document(Document::Medium::text, options.rows))[0],
                   options.format);
  }
  if (diff.programs.empty() && diff.unfinished.empty()) fail("the sides have no program in common");
  if (!options.html.empty()) {
    std::vector<std::string> pages;
    for (const Document& it : documents_of(diff, Document(Document::Medium::page)))
      pages.push_back(page_data_of(it));
    write_page(options.html, pages);
  }
  if (!diff.unfinished.empty()) fail("there is no verdict, since a run did not finish");
  if (diff.is_incomplete()) return kBadUse;
  if (diff.count(Ruling::regression) > 0) return kRegressionOrFault;
  if (diff.is_unchecked()) fail("--fail-on asks for counts that cannot be checked");
  if (!options.fails_on_noise || diff.count(Ruling::too_noisy) == 0) return 0;
  complain("it is too noisy to judge, which --fail-on-noise makes a failure");
  return kRegressionOrFault;
}

}  // namespace kp
