
#include "commands/commands.hpp"
#include "inputs/problems.hpp"
#include "inputs/program.hpp"
#include "render/console.hpp"
#include "sections/studies.hpp"

namespace kp {
namespace {

std::vector<Program> programs_called(const std::string& wanted,
                                     std::vector<std::vector<Program>> runs) {
  std::vector<Program> chosen;
  for (std::vector<Program>& run : runs) {
    for (std::size_t i = 0; i < run.size(); ++i) {
      if (wanted.empty() || wanted == std::to_string(i + 1) || wanted == run[i].name)
        chosen.push_back(std::move(run[i]));
    }
  }
  if (chosen.empty())
    fail("--program is {}, but no program has that number or name", in_quotes(wanted));
  return chosen;
}

}  // namespace

int scale_command(const ScaleOptions& options) {
  refuse_to_overwrite(options.html);
  Problems problems;
  std::vector<std::vector<Program>> runs = read_all_runs(options.paths, problems);
  const bool all_read = complain_of(problems);
  if (runs.empty()) return kBadUse;

  const Scaling scaling(programs_called(options.program, std::move(runs)), options.is_weak);
  const auto document_for = [&](Document::Medium medium) {
    Document document(medium, options.rows);
    show_scaling(document, scaling);
    return document;
  };
  if (options.format == "json") {
    print(json_of(scaling));
  } else if (options.format == "csv") {
    for (const std::string& note : scaling.notes) complain(note);
    print(csv_of(scaling));
  } else {
    print_document(document_for(Document::Medium::text), options.format);
  }
  if (!options.html.empty())
    write_page(options.html, {page_data_of(document_for(Document::Medium::page))});
  return all_read ? 0 : kBadUse;
}

}  // namespace kp
