// Where a wrapped call goes on to. A wrapper has one destination, in the program's MPI. A library
// that would have reached any other definition is bound straight to that, before it can make a
// call.
#pragma once

#include "preload.hpp"

namespace kp::mpi {

extern "C" [[gnu::visibility("default")]] Preload kp_mpi_preload_v2;

/// A wrapper: the call under its MPI_ or its PMPI_ name.
struct Name {
  Number number;
  bool is_shifted;

  std::size_t index() const { return 2 * static_cast<std::size_t>(number) + (is_shifted ? 1 : 0); }
};

/// By `Name::index`; null until a caller is bound.
inline std::array<std::atomic<void*>, 2 * kTable.size()> g_destinations{};

/// For a caller whose binding we did not see, such as one that used `dlsym`. Fills in the
/// destination if the call is to be observed. Null if nothing defines the symbol.
void* bind_late(Name name, const char* symbol, const void* caller);

}  // namespace kp::mpi
