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

/// Clears `is_whole` if a file cannot be read, or the side's latest run is left out.
std::vector<Repeats> read_side(const std::string& side, bool& is_whole) {
  Problems problems;
  std::vector<std::vector<Program>> runs = read_all_runs({side}, problems);
  is_whole = complain_of(problems) && is_whole;
  const auto is_over = [](const Program& it) { return it.profile->ending != Occasion::checkpoint; };
  const bool has_whole_run = std::any_of(runs.begin(), runs.end(), [&](const auto& run) {
    return std::all_of(run.begin(), run.end(), is_over);
  });
  std::vector<std::vector<Program>> kept(runs.size());
  for (std::size_t i = 0; i < runs.size(); ++i) {
    for (Program& it : runs[i]) {
      if (!it.profile->has_failed() && (is_over(it) || !has_whole_run)) {
        kept[i].push_back(std::move(it));
        continue;
      }
      complain(formatted("a run of {} in {} is left out, since it did not finish",
                         in_quotes(it.name), in_quotes(it.folder)));
      is_whole = is_whole && i + 1 < runs.size();
    }
  }
  return sort_into_repeats(std::move(kept));
}

}  // namespace

int diff_command(const DiffOptions& options) {
  const DiffRules rules{percentage_in("--fail-above", options.tolerance.value_or("10%")) / 100,
                        options.tolerance || options.fail_on.empty(), counted_in(options.fail_on)};
  refuse_to_overwrite(options.html);
  bool all_read = true;
  const std::vector<Repeats> before = read_side(options.before, all_read);
  const std::vector<Repeats> after = read_side(options.after, all_read);
  if (before.empty() || after.empty()) return kBadUse;

  const Diff diff(before, after, rules);
  if (options.format == "json") {
    print(json_of(diff));
  } else {
    print_document(documents_of(diff, Document(Document::Medium::text, options.rows))[0],
                   options.format);
  }
  if (diff.programs.empty()) fail("the sides have no program in common");
  if (!options.html.empty()) {
    std::vector<std::string> pages;
    for (const Document& it : documents_of(diff, Document(Document::Medium::page)))
      pages.push_back(page_data_of(it));
    write_page(options.html, pages);
  }
  if (!all_read) return kBadUse;
  if (diff.count(Ruling::regression) > 0) return kRegressionOrFault;
  if (diff.is_unchecked()) fail("--fail-on asks for counts that cannot be checked");
  return 0;
}

}  // namespace kp
