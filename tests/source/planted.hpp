#pragma once

#include <Kokkos_Core.hpp>

using OneItem = Kokkos::RangePolicy<Kokkos::DefaultHostExecutionSpace>;

struct Nothing {
  void operator()(int /*index*/) const {}
};

void launch_in_library();
