// What the preloaded library and the tool know of each other.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "mpi/calls.hpp"

namespace kp::mpi {

/// Every argument of these calls is a pointer or an integer, and so takes one register or one slot
/// of the stack, whatever a library's handles are. A function ignores those beyond its own.
using Word = std::uintptr_t;
using Arguments = std::array<Word, 12>;
using Function = int (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);

inline int invoke(Function function, const Arguments& it) {
  return function(it[0], it[1], it[2], it[3], it[4], it[5], it[6], it[7], it[8], it[9], it[10],
                  it[11]);
}

struct Observer {
  /// Must invoke `next`, and return its result.
  int (*around)(Observer& self, Number call, Function next, Arguments& arguments);
};

struct Preload {
  std::size_t table_size;  ///< Tells builds with different tables apart.
  /// A symbol of the MPI library or of a later wrapper; null if none is loaded.
  void* (*find)(const char* symbol);
  std::atomic<Observer*> observer;
};

inline constexpr const char* kPreloadSymbol = "kp_mpi_preload_v1";

}  // namespace kp::mpi
