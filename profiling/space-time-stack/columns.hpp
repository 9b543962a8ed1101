#pragma once

#include <vector>

#include "formats/profile/profile.hpp"

namespace kp {

/// The figures that the text report and its JSON form give for each node.
class Columns {
 public:
  enum class Direction : std::uint8_t { top_down, bottom_up };

  struct Row {
    double average_time;
    double percent;
    double percent_in_kokkos;
    double imbalance;
    double remainder;
    double kernels_per_second;
  };

  Columns(const Profile& profile, Direction direction, double threshold_percent);

  Row row(NodeId id) const;
  bool is_shown(NodeId id) const { return shown_[id]; }

 private:
  const CallTree& tree_;
  Direction direction_;
  double ranks_;
  double whole_;
  std::vector<double> self_;
  std::vector<double> in_kokkos_;
  std::vector<double> launches_;
  std::vector<bool> shown_;
};

}  // namespace kp
