// Apart from text.cpp, so that only the tools that write JSON carry the JSON library.
#include <nlohmann/json.hpp>

#include "runtime/base/text.hpp"

namespace kp {

std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace kp
