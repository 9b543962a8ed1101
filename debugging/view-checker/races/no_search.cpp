#include "search.hpp"

namespace kp::check {

std::unique_ptr<RaceSearch> RaceSearch::make(std::string& obstacle) {
  obstacle = "that takes x86-64, and tools that were built with Zydis 4";
  return nullptr;
}

}  // namespace kp::check
