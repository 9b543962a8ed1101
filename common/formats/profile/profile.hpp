// Everything known about a run, or about several ranks of one. See docs/file-formats.md.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/profile/call_tree.hpp"
#include "formats/profile/code_profile.hpp"
#include "formats/profile/coverage.hpp"
#include "formats/profile/end.hpp"
#include "formats/profile/gpu_profile.hpp"
#include "formats/profile/host_profile.hpp"
#include "formats/profile/series.hpp"
#include "runtime/base/tags.hpp"
#include "runtime/kokkos/timing.hpp"

namespace kp {

/// Adds up groups with the same label and node, and puts the largest first.
void combine(std::vector<ViewGroup>& groups);

struct MemoryPoint {
  double time;
  std::uint64_t bytes;
};

struct SpaceProfile {
  /// Of the rank with the highest peak.
  struct Peak {
    std::uint64_t bytes = 0;
    double time = 0;
    NodeId node = kRoot;
    std::vector<ViewGroup> views;
    std::vector<MemoryPoint> timeline;
    /// The View that reached the peak, with the bytes of the one it replaced, if that was freed
    /// next.
    std::optional<ViewGroup> replaced = {};
  };

  std::string name;
  Peak peak;
  Spread rank_peak;
  std::vector<ViewGroup> allocations;
  std::vector<ViewGroup> unfreed;
  std::uint64_t unknown_frees = 0;
};

/// What one rank sent to another, point to point.
struct Messages {
  static constexpr int kOthers = -1;  ///< The peers beyond the limit, together.

  int to = kOthers;
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
};

struct RankProfile {
  int rank = 0;
  std::string host;
  double time = 0;
  double kernel_time = 0;
  std::uint64_t process_peak_bytes = 0;
  int threads = 0;                        ///< That run a host kernel; 0 if unknown.
  std::vector<std::string> devices = {};  ///< That its kernels ran on, such as `Cuda:1`.
  /// For each of those that is a GPU, a name that no other card on its host has; empty if unknown.
  std::vector<std::string> gpus = {};
  double device_time = 0;  ///< How long its busiest GPU worked.
  /// The seconds for which one of its working threads was ready to run, but had no core.
  std::optional<double> time_without_core = {};
  double mpi_time = 0;
  std::vector<Messages> sent = {};
  std::vector<int> cpus = {};  ///< That its host kernels' threads may run on.
  /// That it was given, each by its first hardware thread. Known only where the CPU was sampled.
  std::vector<int> cores = {};
  int host_cpus = 0;          ///< The processors that its host has; 0 if unknown.
  double core_pace = 0;       ///< The mean seconds of a fixed loop on its core; 0 if unknown.
  double best_core_pace = 0;  ///< The least that held for a while.
  double mpi_io_time = 0;     ///< Part of `mpi_time`.
  /// Since the start, beyond what Kokkos allocated. Empty where that is little.
  std::vector<MemoryPoint> growth = {};
};

/// From the first operation's start to the last one's end, the device was busy or idle.
struct DeviceProfile {
  double busy = 0;
  double span = 0;
  std::uint64_t unattributed = 0;
  std::uint64_t dropped = 0;
  std::uint32_t ranks = 1;  ///< That used it; the figures are their sums.
  bool estimated = false;   ///< Some of its work was not recorded.

  void merge(const DeviceProfile& other);
};

/// The readings of something that a tool watched.
struct CounterProfile {
  std::string unit;
  std::uint64_t count = 0;
  double min = 0;
  double max = 0;
  double mean = 0;
  double last = 0;  ///< Of the first rank that has it.

  void merge(const CounterProfile& other);
};

struct Warning {
  std::uint64_t count = 0;
  std::uint32_t ranks = 0;  ///< That gave it; 0 if unknown.
  int first_rank = 0;

  void merge(const Warning& other);
};

/// Which run a file belongs to.
struct Identity {
  std::string run;     ///< One `kp run`, or else the launch. Empty if that has no name.
  std::string launch;  ///< One start of a program, on all its ranks. Empty if it has no name.
  std::string program;
};

/// Its keys, for an archive of formats/json.
template <class Archive, class Names>
void describe_identity(Archive& io, Names& identity) {
  io.field("id", identity.run).field("launch", identity.launch).field("program", identity.program);
}

/// A Measure in a profile. Its values are the nodes' metrics.
struct Declaration : Measure {
  std::uint32_t ranks = 1;  ///< That recorded it.

  void merge(const Declaration& other) { ranks += other.ranks; }
};

/// When Kokkos sent its events elsewhere, or nowhere.
struct MissedEvents {
  bool was_paused = false;
  /// The kinds whose callbacks the program replaced, and which were missed until the next event.
  KindSet interrupted = 0;
  double interrupted_time = 0;  ///< At most, on the rank with the longest.
  KindSet lost = 0;             ///< The kinds whose figures are unknown.

  void merge(const MissedEvents& other);
};

/// Of a run with a budget.
struct Overhead {
  double budget = 0;          ///< As a share of the run.
  double counting_time = 0;   ///< Part of the nodes' `tool_time`, summed over ranks.
  std::string exacting_tool;  ///< One that needed every call timed; empty if none did.

  void merge(const Overhead& other);
};

struct Profile {
  Identity identity;
  std::vector<std::string> command;
  Tags tags;
  std::vector<std::string> chain;
  std::map<std::string, std::string> metadata;
  std::map<std::string, Warning> warnings;  ///< By text.
  int pid = 0;
  int rank_count = 1;  ///< Of the job; `ranks` may hold fewer.
  double started = 0;  ///< Unix time.
  Timing timing = Timing::synchronous;
  bool sampled = false;
  Occasion ending = Occasion::finalize;
  std::optional<Overhead> overhead;
  /// Nothing if the tools could not tell whether they missed any.
  std::optional<MissedEvents> missed;

  std::map<std::string, Coverage> coverage;  ///< By a Measure's key, or one of coverage.hpp.
  std::map<std::string, Declaration> measures;
  std::vector<RankProfile> ranks;
  CallTree tree;
  std::map<NodeId, History> histories;  ///< Of the longest paths.
  std::map<std::string, Totals> sections;
  std::vector<SpaceProfile> spaces;
  std::map<std::string, DeviceProfile> devices;
  std::map<std::string, CounterProfile> counters;
  CodeProfile code;
  GpuProfile gpu;
  HostProfile host;
  std::vector<End> ends;

  /// Unknown for what nobody recorded.
  Coverage coverage_of(const std::string& key) const;
  bool knows(const std::string& key) const { return coverage_of(key).is_known(); }
  /// False, and nothing changes, if its key is taken.
  bool declare(const Measure& measure, const Coverage& seen = {});
  void add(const Measure& measure, NodeId id, double value, std::uint64_t calls);

  bool is_partial() const { return kp::is_partial(ending); }
  /// The first checkpoint only shows that the run began.
  bool has_no_figures() const {
    return ending == Occasion::checkpoint && tree.size() == 1 && spaces.empty();
  }
  /// It crashed, was killed or left with a bad status, and so would pass for a quick run.
  bool has_failed() const;
  /// For a profile of one rank, as it is made: works out all that follows from its figures.
  void complete();
  /// Kokkos announces a global fence once for each back end. This makes one of those.
  void count_global_fences_once();
  /// For a profile of one rank. Where memory may have run out, lists the largest live Views in it.
  void add_end(End end);
  /// Adds other ranks. What describes the run as a whole stays that of the first merged.
  void merge(const Profile& other);
};

/// A node for each kind and name, all under the root. Time in a frame that lies within another of
/// its label counts once. Device times include those of the children.
CallTree by_label(const CallTree& tree);

/// Whether a back end, such as `Cuda:0`, does not finish its work before a launch returns.
bool is_asynchronous(const std::string& device);
bool is_a_gpu(const std::string& device);
/// Whether a kernel or fence was on an asynchronous back end.
bool is_on_device(const Node& node);
inline bool is_host_kernel(const Node& node) { return is_kernel(node.kind) && !is_on_device(node); }
bool uses_a_device(const Profile& profile);
bool uses_a_gpu(const Profile& profile);

/// Whether a node is a call to MPI.
bool is_mpi(const Node& node);

/// Starts the names of the nodes for the C library's calls for files.
inline constexpr std::string_view kIoPrefix = "io: ";
/// Whether a node is one of those, or a call of MPI's for files.
bool is_io(const Node& node);

/// Of the kernel that stands for all those of a graph, since Kokkos announces none of them.
inline constexpr std::string_view kGraphName = "Kokkos graph";
bool is_graph(const Node& node);

/// The time in nodes of `kinds` at or below each node, nested ones counted once.
std::vector<double> times_in(const CallTree& tree, KindSet kinds);

}  // namespace kp
