// Every figure that a user sees of one program, worked out once. The sections only word it.
#pragma once

#include <string>
#include <vector>

#include "figures/account.hpp"
#include "figures/contention.hpp"
#include "figures/host_kernels.hpp"
#include "figures/hot_spots.hpp"
#include "figures/measurements.hpp"
#include "figures/memory_use.hpp"
#include "figures/sources.hpp"
#include "figures/trends.hpp"
#include "inputs/program.hpp"
#include "runtime/base/scope.hpp"

namespace kp {

/// Of a call path, or of all those with one label. Times and counts are means per rank, and shares
/// are of the run.
struct Figures {
  double calls = 0;
  Amount time;  ///< On the host, children included.
  Amount share;
  /// Half the width of the 95% interval of `time`; unknown where there is none.
  Amount margin;
  Amount device_time;  ///< Children included.
  Amount device_share;
  Amount device_margin;
  Account account;
  Measurements measured;

  /// What a kernel or copy really took: the device's time if it ran there. Else as `time`.
  Clock clock = Clock::host;
  Amount work;
  Amount work_share;
  Amount each;

  /// That of `work`.
  const Amount& work_margin() const { return clock == Clock::device ? device_margin : margin; }
  /// Adds the device's time of another path.
  void add_device_time(const Figures& other);
};

struct PathFigures : Figures {
  Amount self;
  Amount self_margin;
  double device_self = 0;
  /// Its room in a flame graph: its time, or more where its children outweigh it.
  double host_extent = 0;
  double bytes = 0;
  Amount least_on_a_rank;
  Amount most_on_a_rank;
  Amount slowest_rank;
  /// What makes it worth showing: its most on any rank and either clock.
  double weight = 0;
};

struct Label : Figures {
  std::string name;
  std::string shown_name;
  Kind kind = Kind::root;
  NodeId node = kRoot;  ///< Its longest path.
  bool is_unlabelled = false;
  bool is_part_of_copies = true;
  SourceList sources;
};

/// The calls of a path that come from one place, as means per rank.
struct CallPlace {
  NodeId node;
  SourceList sources;
  double calls;
  Amount time;
  Amount mpi_wait;
  Amount bytes;
};

struct CopyDirection {
  std::string from_space;
  std::string to_space;
  CopyType type = CopyType::transfer;
  double calls = 0;
  double bytes = 0;
  Amount time = {};
  Clock clock = Clock::host;
};

/// Means over the ranks that used it.
struct DeviceFigures {
  std::string name;
  Amount busy;
  Amount idle;  ///< In the rest of the run.
  Amount busy_share;
  Amount idle_between;  ///< Between its first and last work.
};

/// The mean over the ranks; unknown without a profile.
Amount run_time_of(const Program& program);

/// `program` must have a profile, and outlive this.
struct ProgramReport : NotCopyable {
  explicit ProgramReport(const Program& of_program);

  /// A sum over ranks as the mean for one.
  template <class T>
  double per_rank(T sum) const {
    return static_cast<double>(sum) / static_cast<double>(profile.ranks.size());
  }
  double share_of_run(double seconds) const;
  Amount share_of_run(const Amount& seconds) const {
    return {share_of_run(seconds.value), seconds.basis};
  }
  double share_in_mpi() const {
    return account_shares[Part::mpi_wait].value + account_shares[Part::mpi_transfer].value;
  }
  bool has_ranks() const { return profile.ranks.size() > 1; }
  bool is_a_lone_rank() const { return !has_ranks() && program.lacks_ranks(); }
  /// Whether a device reported its own times.
  bool has_device_times() const { return device_basis != Basis::unknown; }
  /// Whether some of that is estimated, or was not recorded.
  bool is_device_estimate(const Figures& it) const {
    return has_device_times() && it.device_time.is_estimate();
  }

  /// The names from the top down, between `separator`.
  std::string path_of(NodeId id, std::string_view separator = " / ") const;
  /// A node's name for a reader.
  std::string name_of(NodeId id) const;
  /// Such as `MPI_Wait, in solve / halo`.
  std::string name_with_caller(NodeId id) const;
  /// A label's samples; null unless they are enough to be divided into shares.
  const HotKernel* samples_of(const Label& kernel) const;
  /// Longest first.
  std::vector<CallPlace> places_of_calls(const std::vector<NodeId>& calls) const;
  /// A View's label, or if it has none, the path where it was made.
  std::string name_of_views(const ViewGroup& views) const;

  const Program& program;
  const Profile& profile;
  const CallTree& tree;
  double time;
  /// Reading a GPU's counters can take longer than the program does, so shares leave that out.
  bool leaves_out_tools;
  /// What shares are taken of: `time`, or more where threads ran side by side.
  double whole_time;
  Amount kernel_time;    ///< With the kernels in copies, unlike the account's.
  int host_threads = 0;  ///< 0 if unknown, or if the ranks differ.
  bool is_on_device;
  bool has_sampled_times;  ///< On the host.
  Basis device_basis;
  ByPart<std::string> unmeasured;
  ByPart<Amount> account_shares;
  std::vector<PathFigures> paths;    ///< By node.
  PathFigures top_level;             ///< The time in no path, as if it were one.
  std::vector<Label> kernels;        ///< Longest first.
  std::vector<Label> kernel_places;  ///< The same, with one for each place of a label.
  std::vector<Label> regions;
  std::vector<Label> other_labels;
  std::vector<NodeId> copies;     ///< Largest first.
  std::vector<NodeId> mpi_calls;  ///< Longest first, like `io_calls`. Both have MPI's for files.
  std::vector<NodeId> io_calls;
  /// Of the account's waiting in MPI, what the ranks' differences alone show.
  Amount certain_mpi_wait = kUnknown;
  std::map<NodeId, Trend> trends;
  std::vector<CopyDirection> directions;
  std::vector<DeviceFigures> devices;
  MemoryUse memory;
  Sources sources;
  HotSpots hot_spots;
  std::vector<HostKernelFigures> host_kernels;
  Contention contention;

  const Account& account() const { return paths[kRoot].account; }
};

}  // namespace kp
