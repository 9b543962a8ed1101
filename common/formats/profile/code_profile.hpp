// What a profile knows of the program's code: where events were made, and what the CPU did.
#pragma once

#include <map>
#include <tuple>

#include "formats/profile/call_tree.hpp"
#include "formats/profile/code.hpp"

namespace kp {

/// A stack from which a node's calls came.
struct CallSite {
  NodeId node;
  /// The label, if it is not the node's own call but an allocation made there.
  std::optional<std::string> allocation;
  StackId stack;

  bool operator<(const CallSite& other) const {
    return std::tie(node, allocation, stack) < std::tie(other.node, other.allocation, other.stack);
  }
};

/// What the calls from one stack took. There are none where the stacks were not timed apart.
struct SiteTimes {
  std::uint64_t calls = 0;
  double time = 0;
  double device_time = 0;  ///< Like `time`, with that of the children.
  std::uint64_t bytes = 0;

  void merge(const SiteTimes& other) {
    *this = {calls + other.calls, time + other.time, device_time + other.device_time,
             bytes + other.bytes};
  }
};

/// All launches of a kind start their stacks with the same frames: Kokkos's code that is no
/// template. The next one is made for the functor, and so tells it from the others.
class LaunchFrames {
 public:
  void add(Kind kind, const Stack& stack);
  /// For a stack that was added.
  AddressId launcher(Kind kind, const Stack& stack) const;

 private:
  std::map<Kind, Stack> shared_;
};

enum class Activity : std::uint8_t {
  running,
  in_system,  ///< In a system call or a page fault.
  blocked,    ///< Off the CPU, and not ready to run.
  spinning,   ///< In the OpenMP runtime, for want of work.
};
inline constexpr std::array<std::string_view, 4> kActivityNames{"running", "system", "blocked",
                                                                "spinning"};

/// What a thread was found doing while a node was open.
struct Spot {
  NodeId node;
  StackId stack;  ///< Empty if only the activity is known.
  Activity activity;
  bool is_on_launcher;  ///< The thread is the one that opened the node.

  bool operator<(const Spot& other) const {
    return std::tie(node, stack, activity, is_on_launcher) <
           std::tie(other.node, other.stack, other.activity, other.is_on_launcher);
  }
};

struct SiteRange {
  std::map<CallSite, SiteTimes>::const_iterator first;
  std::map<CallSite, SiteTimes>::const_iterator past;

  auto begin() const { return first; }
  auto end() const { return past; }
};

struct CodeProfile {
  Code code;
  std::map<CallSite, SiteTimes> sites;

  double sample_period = 0;        ///< In seconds; 0 if the CPU was not sampled.
  std::map<Spot, double> samples;  ///< Seconds.
  /// For host kernels, the seconds that each OpenMP thread worked, by its number.
  std::map<NodeId, std::vector<double>> work_by_thread;
  /// By path, for the files of sampled lines that were still as they had been compiled.
  std::map<std::string, std::string> source_checksums;

  bool is_empty() const { return code.stacks().empty() && sample_period == 0; }
  /// Those of a node's own calls, or of the allocations of one label there.
  SiteRange sites_of(NodeId node, const std::optional<std::string>& allocation = {}) const;
  void add_work(NodeId kernel, const std::vector<double>& by_thread);
  /// `moved` says where each of the other's nodes went. `code` must have taken its `stacks`.
  void merge(const CodeProfile& other, const std::vector<NodeId>& moved,
             const std::vector<StackId>& stacks);
};

}  // namespace kp
