#pragma once

#include <string>

#include "support/testing.hpp"

namespace kp::test {

/// Decodes a Perfetto trace with protoc, into an array of packets. Throws if protoc rejects it.
Json perfetto_packets(const std::string& path);

}  // namespace kp::test
