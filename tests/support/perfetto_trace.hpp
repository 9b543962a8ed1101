#pragma once

#include <optional>
#include <string>

#include "support/testing.hpp"

namespace kp::test {

/// Decodes a Perfetto trace with protoc, into an array of packets. Throws if protoc rejects it.
Json perfetto_packets(const std::string& path);

/// The rows that Perfetto's own trace processor gives for each query, whose one column holds JSON.
/// Nothing where the processor is not installed; throws if it fails.
std::optional<std::vector<Json>> ask_perfetto(const std::string& trace,
                                              const std::vector<std::string>& queries);

}  // namespace kp::test
