// What the preloaded library and the tool know of each other.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "support/mpi/calls.hpp"
#include "support/mpi/constants.hpp"

namespace kp::mpi {

/// Every argument of these calls is a pointer or an integer, and so takes one register or one slot
/// of the stack, whatever a library's handles are. A function ignores those beyond its own.
using Arguments = std::array<Word, 13>;
using Function = int (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word,
                         Word);

inline int invoke(Function function, const Arguments& it) {
  return function(it[0], it[1], it[2], it[3], it[4], it[5], it[6], it[7], it[8], it[9], it[10],
                  it[11], it[12]);
}

inline int as_int(Word word) { return static_cast<int>(static_cast<std::uint32_t>(word)); }

template <class T>
T* as_pointer(Word word) {
  return reinterpret_cast<T*>(word);  // NOLINT(performance-no-int-to-ptr)
}

/// The call that a thread is in. It counts once, though it may come by again: as PMPI_ from a later
/// wrapper, or from within MPI.
struct OpenCall {
  Word depth;  ///< An address in its part of the stack; 0 if there is none.
  std::uint64_t frame;
  const Call* call;
};

struct Observer {
  /// Must invoke `next`, and return its result.
  int (*around)(Observer& self, Number call, Function next, Arguments& arguments, OpenCall& open);
  /// The call has failed, and may never return.
  void (*interrupt)(Observer& self, OpenCall& open);
};

struct Preload {
  std::size_t table_size;  ///< Tells builds with different tables apart.
  std::atomic<Observer*> observer{nullptr};
  /// A function of the MPI library whose calls are observed; null while none is loaded.
  std::atomic<void*> library{nullptr};
  std::atomic<bool> has_second_library{false};  ///< Whose calls go round us.

  std::atomic<int> open_sessions{0};
  /// The open session's handle; 0 if there is none, or if several were open at once.
  std::atomic<Word> only_session{0};
};

inline constexpr const char* kPreloadSymbol = "kp_mpi_preload_v2";

}  // namespace kp::mpi
