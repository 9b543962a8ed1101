// A signal does not say whether it was sent to us alone, or to our process group or whole job, and
// so to the program too. A second process in the group can: it gets only the latter.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <cstdint>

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

  enum class Delivery : std::uint8_t {
    to_us_alone,
    to_the_group,
    echo,  ///< Of the one before: `timeout` signals its child, and then its whole group.
  };
  /// Call for each signal that this process takes.
  Delivery delivery_of(const siginfo_t& signal);
  /// Whether the witness has got `signal` too since it was last asked.
  bool saw(int signal) const;

 private:
  pid_t pid_ = -1;
  int socket_ = -1;
  siginfo_t latest_to_the_group_{};
  std::chrono::steady_clock::time_point latest_time_;
};

/// The witness's `main`.
int answer_as_witness();

}  // namespace kp
