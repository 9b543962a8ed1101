// Headings, paragraphs and tables, written once for the terminal, Markdown and a page.
#pragma once

#include <string>
#include <vector>

#include "render/terminal.hpp"

namespace kp {

struct Document {
  enum class Type : std::uint8_t { title, heading, paragraph, alert, aside, grid };
  struct Block {
    Type type;
    std::string text;
    Grid grid = {};
  };

  void add(Type type, std::string text) { blocks.push_back({type, std::move(text)}); }
  /// At most `most` of its rows, and a line that says how many more there are.
  void add(Grid grid, std::size_t most = SIZE_MAX, std::string_view rest_is = "smaller");

  std::vector<Block> blocks;
};

void show_document(Terminal& terminal, const Document& document);
/// As GitHub and GitLab read it. Labels stay text.
std::string markdown_of(const Document& document);

}  // namespace kp
