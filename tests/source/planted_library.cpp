#include "planted.hpp"

void launch_in_library() {
  Kokkos::parallel_for("in a library", OneItem(0, 1), Nothing{});  // [library]
}
