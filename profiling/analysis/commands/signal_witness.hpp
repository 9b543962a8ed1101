// A signal does not say whether it was sent to us alone, or to our process group or whole job, and
// so to the program too. A second process in the group can: it gets only the latter.
#pragma once

#include <sys/types.h>

namespace kp {

/// The name that `kp` gives itself to be that process. It matches no `pkill kp`.
inline constexpr const char* kWitnessName = "signal-witness";

class SignalWitness {
 public:
  /// The signals in question must be blocked.
  SignalWitness();
  ~SignalWitness();
  SignalWitness(const SignalWitness&) = delete;
  SignalWitness& operator=(const SignalWitness&) = delete;

  /// Whether it has got `signal` too since it was last asked.
  bool saw(int signal) const;

 private:
  pid_t pid_ = -1;
  int socket_ = -1;
};

/// The witness's `main`.
int answer_as_witness();

}  // namespace kp
