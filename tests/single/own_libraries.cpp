// Links libkokkostools.a beside its own {fmt} and nlohmann/json, under their usual names.
#undef fmt
#undef nlohmann
#define FMT_HEADER_ONLY 1
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "kp_callbacks.hpp"
#include "kp_select.hpp"
#include "kp_tools.h"

int main() {
  kp::Callbacks tools;
  if (kp_select_v1("kernel-timer", "--timer-json", 20240906, &tools) != nullptr) return 1;
  tools.init_library(0, 20240906, 0, nullptr);
  const std::string label = fmt::format("{:>6.2f} {}", 1.5, nlohmann::json::parse("[1, 2]").dump());
  std::uint64_t id = 0;
  tools.begin_parallel_for(label.c_str(), 1, &id);
  tools.end_parallel_for(id);
  const int status = kp_tools()->publish_counter("linked in", "", 1);
  tools.finalize_library();
  return status;
}
