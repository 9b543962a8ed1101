// Apart from text.cpp, so that only the tools that write JSON carry the JSON library.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "runtime/base/text.hpp"

namespace kp {

std::string json_string(std::string_view text) {
  const auto is_plain = [](char byte) {
    return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
  };
  if (std::all_of(text.begin(), text.end(), is_plain)) return '"' + std::string(text) + '"';
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace kp
