#include "render/document.hpp"

#include <algorithm>

#include "render/names.hpp"
#include "runtime/base/text.hpp"

namespace kp {
namespace {

std::string markdown_text(std::string_view text) {
  std::string out;
  for (const char letter : printable(text)) {
    if (contains("\\`*_[]<>|#&~$", {&letter, 1})) out += '\\';
    out += letter;
    if (letter == '@') out += "&#8203;";  // Or it would call someone to the pull request.
  }
  return out;
}

std::string markdown_code(std::string_view text) {
  if (text.empty()) return {};
  std::string fence = "`";
  while (contains(text, fence)) fence += '`';
  const char* gap = fence.size() > 1 ? " " : "";
  return formatted("{0}{1}{2}{1}{0}", fence, gap, printable(text));
}

void append_markdown_table(std::string& out, const Grid& grid) {
  const bool has_sources = std::any_of(grid.rows.begin(), grid.rows.end(),
                                       [](const Grid::Row& it) { return !it.source.empty(); });
  const auto in_cell = [](std::string_view text) {
    return replace_all(markdown_code(text), "|", "\\|");
  };
  std::string rule = "|:--";
  append(out, "| {}", markdown_text(grid.headings.back()));
  for (std::size_t column = 0; column + 1 < grid.headings.size(); ++column) {
    append(out, " | {}", markdown_text(grid.headings[column]));
    rule += "|--:";
  }
  append(out, "{} |\n{}{}|\n", has_sources ? " | source" : "", rule, has_sources ? "|:--" : "");
  for (const Grid::Row& row : grid.rows) {
    append(out, "| {}", in_cell(row.name + row.suffix));
    for (const std::string& cell : row.cells) append(out, " | {}", markdown_text(cell));
    append(out, "{} |\n", has_sources ? " | " + in_cell(row.source) : "");
  }
}

}  // namespace

void Document::add(Grid grid, std::size_t most, std::string_view rest_is) {
  const std::size_t count = grid.rows.size();
  grid.rows.resize(std::min(count, most));
  blocks.push_back({Type::grid, "", std::move(grid)});
  if (count > most)
    add(Type::aside, formatted("and {} more, {}; --top shows them", count - most, rest_is));
}

void show_document(Terminal& terminal, const Document& document) {
  using Role = Document::Type;
  for (const auto& [type, text, grid] : document.blocks) {
    if (type == Role::title) terminal.heading(shortened(text, terminal.width()));
    if (type == Role::heading) terminal.heading(text);
    if (type == Role::paragraph) terminal.paragraph(text);
    if (type == Role::alert) terminal.paragraph(text, Terminal::Style::alert);
    if (type == Role::aside) terminal.paragraph(text, Terminal::Style::faint, 2);
    if (type == Role::grid) terminal.grid(grid);
  }
}

std::string markdown_of(const Document& document) {
  using Role = Document::Type;
  std::string out;
  for (const auto& [type, text, grid] : document.blocks) {
    if (!out.empty()) out += '\n';
    if (type == Role::grid) {
      append_markdown_table(out, grid);
    } else if (type == Role::title) {
      append(out, "### {}\n", markdown_code(text));
    } else {
      append(out, "{}{}\n",
             type == Role::heading ? "#### "
             : type == Role::alert ? "> "
                                   : "",
             markdown_text(text));
    }
  }
  return out;
}

}  // namespace kp
