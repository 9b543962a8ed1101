// Where one process of a running job is: the `.kp_position` file. It is JSON, replaced
// atomically, and its keys are the members' names.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/profile/profile.hpp"

namespace kp {

inline constexpr std::string_view kPositionSuffix = ".kp_position";
inline constexpr std::size_t kLargestPosition = 1U << 20U;

struct Position {
  struct OpenFrame {
    Kind kind;
    std::string name;
  };

  /// The seconds from one call of the main loop's step to the next.
  struct Pace {
    std::string name;
    double at_first;
    double now;
  };

  Identity identity;
  std::vector<std::string> command;
  std::string host;
  int pid = 0;
  int rank = 0;
  int rank_count = 1;
  double started = 0;  ///< Unix time, like `written`.
  double written = 0;
  double interval = 0;  ///< The most seconds until it is written again.
  /// For how long nothing has begun or ended, polls apart; 0 unless that counts as a stall.
  double stalled_for = 0;
  int signal = 0;                 ///< That stopped it, if one did.
  std::vector<OpenFrame> frames;  ///< The innermost few, outermost first.
  std::optional<int> peer;        ///< The rank that its MPI call names.
  std::optional<Pace> pace;
};

std::string to_json(const Position& position);
/// Throws std::runtime_error with the cause.
Position position_from_json(std::string_view text);

}  // namespace kp
