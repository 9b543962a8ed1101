#include "render/document.hpp"

namespace kp {
namespace {

std::string json_from(const Document::Draw& draw) {
  JsonWriter json;
  return json.object([&] { draw(json); }).take();
}

}  // namespace

void Document::add(Table table, std::size_t rows_in_summary, const Draw& beside) {
  if (table.rows.empty() || (is_summary() && rows_in_summary == 0)) return;
  table.cut(is_summary() ? rows_in_summary : rows);
  blocks.push_back(
      {Type::table, "", 0, std::move(table), is_page() && beside ? json_from(beside) : ""});
}

void Document::add_whole(Table table) {
  if (!table.rows.empty() && !is_summary())
    blocks.push_back({Type::table, "", 0, std::move(table)});
}

void Document::add_first(Table table, std::string_view rest_is) {
  const std::size_t count = table.rows.size();
  table.rows.resize(std::min(count, rows));
  add_whole(std::move(table));
  if (count > rows)
    add(Type::aside, formatted("and {} more, {}; --top shows them", count - rows, rest_is), 2);
}

void Document::figure(const Draw& draw) {
  if (is_page()) blocks.push_back({Type::figure, "", 0, {}, json_from(draw)});
}

}  // namespace kp
