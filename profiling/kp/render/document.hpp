// Headings, paragraphs, tables and figures: written once, for the terminal, Markdown and the page.
#pragma once

#include <functional>

#include "formats/json/writer.hpp"
#include "render/table.hpp"

namespace kp {

struct Document {
  enum class Medium : std::uint8_t {
    summary,  ///< Text that fits one screen.
    text,
    page,
  };
  enum class Type : std::uint8_t {
    title,
    section,  ///< Only the page shows it, and only if something follows.
    heading,
    paragraph,
    alert,
    aside,
    command,  ///< To paste into a shell, so never wrapped or shortened.
    listing,  ///< Printable lines in a fixed font, which are cut and never wrapped.
    table,
    figure,
  };
  struct Block {
    Type type;
    std::string text;
    std::size_t indent = 0;  ///< In a terminal.
    Table table = {};
    std::string data = {};  ///< A section's id, or a figure's JSON. page/data.js has their shapes.
  };
  using Draw = std::function<void(JsonWriter&)>;

  /// A table shows at most `most_rows`; the page has its own limit.
  explicit Document(Medium for_medium = Medium::text, std::size_t most_rows = SIZE_MAX)
      : medium(for_medium), rows(is_page() ? 2000 : most_rows) {}

  bool is_page() const { return medium == Medium::page; }
  bool is_summary() const { return medium == Medium::summary; }
  /// Pages get passed round.
  bool may_hold_source() const { return !is_page() || page_has_source; }

  void add(Type type, std::string text, std::size_t indent = 0) {
    blocks.push_back({type, std::move(text), indent});
  }
  void section(std::string id, std::string title) {
    blocks.push_back({Type::section, std::move(title), 0, {}, std::move(id)});
  }
  /// With a row for the rest; nothing if it has none. `beside` is a figure that goes with it.
  void add(Table table, std::size_t rows_in_summary = 0, const Draw& beside = {});
  void add_whole(Table table);
  /// With a line that says how many more there are.
  void add_first(Table table, std::string_view rest_is = "smaller");
  /// For the page alone: `draw` writes the keys of an object.
  void figure(const Draw& draw);

  Medium medium;
  std::size_t rows;
  bool page_has_source = false;
  std::vector<Block> blocks;
};

using Text = Document::Type;

/// Takes width and colour from `descriptor`, `COLUMNS` and `NO_COLOR`.
std::string terminal_text(const Document& document, int descriptor);
/// As GitHub and GitLab read it. Labels stay text.
std::string markdown_of(const Document& document);
/// What `page_of` takes.
std::string page_data_of(const Document& document);

}  // namespace kp
