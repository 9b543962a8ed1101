#include "runtime/kokkos/copy_route.hpp"

#include "runtime/base/text.hpp"
#include "runtime/kokkos/names.hpp"

namespace kp {
namespace {

char side_of(std::string_view space) {
  const std::string_view category = category_of_space(space);
  return category == "host" || category == "pinned" ? 'H' : 'D';
}

}  // namespace

std::string heading_of_space(std::string_view space) {
  const std::string_view family = family_of_space(space);
  if (space == "Host") return "HOST";
  if (family == "Cuda") return "CUDA";
  const bool has_heading = family == "HIP" || family == "SYCL" || family == "OpenMPTarget";
  return std::string(has_heading ? family : space);
}

std::string name_of_copy(const CopyRoute& route, CopyNaming naming) {
  const auto& [to, to_space, from, from_space, type] = route;
  switch (naming) {
    case CopyNaming::slice:
      return formatted("{}->{}", to, from);
    case CopyNaming::chrome:
      return formatted("{} SPACE {} COPYFROM {} SPACE {} LENGTH ", to, side_of(to_space), from,
                       side_of(from_space));
    case CopyNaming::range:
      return formatted("deep_copy {} ({}) <- {} ({})", to, to_space, from, from_space);
    case CopyNaming::report:
      return formatted(R"("{}"="{}" ({}->{}))", to, from, heading_of_space(from_space),
                       heading_of_space(to_space));
    default:
      return formatted(R"("{}"="{}" ({}->{}))", to, from, heading_of_space(to_space),
                       heading_of_space(from_space));
  }
}

}  // namespace kp
