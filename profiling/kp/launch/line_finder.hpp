// Looks up a profile's source lines while its program is still ending, which takes MPI and CUDA
// longer than that.
#pragma once

#include <string>

#include "runtime/base/scope.hpp"

namespace kp {

/// It is a process of its own, so that no fault in a binary can take `kp` and the program down.
/// Whatever it misses, the summary looks up.
class LineFinder : NotCopyable {
 public:
  /// Takes the first whole profile of `run` that a process of this node puts into `folder`.
  LineFinder(const std::string& folder, const std::string& run);
  /// Waits for a look-up that is under way.
  ~LineFinder();

 private:
  int socket_ = -1;
};

}  // namespace kp
