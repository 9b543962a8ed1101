// What planted_messages.cpp offers to its host.
#pragma once

#include "runtime/kokkos/kp_callbacks.hpp"

extern "C" {
/// Does nothing the second time.
void planted_start();
void planted_play(const kp::Callbacks& kokkos, const char* scenario, long count);
void planted_end();
}
