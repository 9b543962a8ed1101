#pragma once

#include <string>
#include <vector>

#include "profile/profile.hpp"

namespace kp {

struct CopyDirection {
  std::string from_space;
  std::string to_space;
  std::uint64_t calls = 0;
  std::uint64_t bytes = 0;
  double time = 0;
};

struct Leak {
  const SpaceProfile* space;
  const ViewGroup* views;
};

/// False for the words that Kokkos puts in place of a label.
bool has_label(const ViewGroup& views);

/// What every view derives from a profile, which must outlive it. Figures are sums over ranks.
struct Overview {
  explicit Overview(const Profile& of_profile);

  /// A sum over ranks as the mean for one.
  template <class T>
  double per_rank(T sum) const {
    return static_cast<double>(sum) / static_cast<double>(profile.ranks.size());
  }
  double share_of_run(double time) const;
  /// The names from the top down, between `separator`.
  std::string path_of(NodeId id, std::string_view separator = " / ") const;
  /// A View's label, or if it has none, the path where it was made.
  std::string name_of_views(const ViewGroup& views) const;
  /// Whether the device reported its own times.
  bool has_device_times() const { return !profile.devices.empty(); }
  /// The time that a label really took: the device's if it ran there.
  static double work_time(const Node& label) {
    return label.device.time > 0 ? label.device.time : label.time;
  }

  const Profile& profile;
  const CallTree& tree;
  double whole_time;
  double kernel_time;
  double copy_time;
  std::vector<double> self_times;
  std::vector<double> device_times;
  CallTree labels;
  std::vector<NodeId> kernels;  ///< In `labels`, longest first.
  std::vector<NodeId> regions;
  std::vector<NodeId>
      copies;  ///< In `tree`, largest first, without fills and copies onto themselves.
  std::vector<CopyDirection> directions;
  std::vector<Leak> leaks;  ///< Largest first; none unless the run reached Kokkos::finalize.
  /// What a reader must know to trust the figures.
  std::vector<std::string> notes;
};

}  // namespace kp
