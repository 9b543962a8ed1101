#include "render/document.hpp"

#include <algorithm>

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

void append_markdown_table(std::string& out, const Table& table) {
  const bool has_sources = std::any_of(table.rows.begin(), table.rows.end(),
                                       [](const Table::Row& it) { return !it.source.empty(); });
  const auto in_cell = [](std::string_view text) {
    return replace_all(markdown_code(text), "|", "\\|");
  };
  std::string rule = "|:--";
  if (!table.title.empty()) append(out, "#### {}\n\n", markdown_text(table.title));
  append(out, "| {}", markdown_text(table.name_heading));
  for (const Table::Column& column : table.columns) {
    append(out, " | {}", markdown_text(column.heading));
    rule += "|--:";
  }
  append(out, "{} |\n{}{}|\n", has_sources ? " | source" : "", rule, has_sources ? "|:--" : "");
  for (const Table::Row& row : table.rows) {
    append(out, "| {}{}", replace_all(std::string(row.indent, ' '), " ", "&nbsp;"),
           in_cell(row.name + row.suffix));
    for (std::size_t column = 0; column < table.columns.size(); ++column)
      append(out, " | {}", markdown_text(table.text_at(row, column)));
    append(out, "{} |\n", has_sources ? " | " + in_cell(row.source) : "");
  }
}

}  // namespace

std::string markdown_of(const Document& document) {
  std::string out;
  for (const auto& [type, text, indent, table, data] : document.blocks) {
    if (type == Text::section) continue;
    if (!out.empty()) out += '\n';
    if (type == Text::table) {
      append_markdown_table(out, table);
    } else if (type == Text::listing) {
      std::string fence = "```";
      while (contains(text, fence)) fence += '`';
      append(out, "{0}\n{1}\n{0}\n", fence, text);
    } else if (type == Text::title) {
      append(out, "### {}\n", markdown_code(text));
    } else {
      append(out, "{}{}\n",
             type == Text::heading ? "#### "
             : type == Text::alert ? "> "
                                   : "",
             markdown_text(text));
    }
  }
  return out;
}

}  // namespace kp
