// The call tree: a model that knows nothing of collecting or printing.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/base/hash_index.hpp"
#include "runtime/base/measure.hpp"
#include "runtime/kokkos/copy_route.hpp"
#include "runtime/kokkos/kind.hpp"

namespace kp {

using NodeId = std::uint32_t;
inline constexpr NodeId kRoot = 0;

/// The seconds that single calls took.
struct CallStatistics {
  std::uint64_t count = 0;
  double min = 0;
  double max = 0;
  double mean = 0;
  double squared_deviations = 0;

  double deviation() const;
  void merge(const CallStatistics& other);
};

/// How a figure differs between the ranks that have it.
struct Spread {
  std::uint32_t ranks = 0;
  double sum = 0;
  double min = 0;
  double max = 0;
  int max_rank = 0;  ///< The lowest rank on ties.

  static Spread of(double value, int rank) { return {1, value, value, value, rank}; }
  /// A rank without the figure counts as zero.
  double min_over(std::size_t all_ranks) const { return ranks < all_ranks ? 0 : min; }
  /// Returns whether `other` now holds the maximum.
  bool merge(const Spread& other);
};

/// `  Max: 3, Min: 1, Ave: 2 kB`, as the reports on process memory print it.
std::string kilobyte_spread_line(const Spread& kilobytes);

/// What a device did for a node itself, without its children. Only `time` includes work that was
/// not recorded.
struct DeviceUse {
  std::uint64_t operations = 0;
  double time = 0;
  double transfer_time = 0;  ///< The part of `time` in copies and fills.
  std::uint64_t bytes = 0;
  bool estimated = false;
  /// Half the width of the 95% interval of `time`; absent where there is too little to tell.
  std::optional<double> margin = 0.0;

  /// There was work, but nothing tells how long it took.
  bool is_unknown() const { return estimated && time == 0; }
  void merge(const DeviceUse& other);
};

/// The seconds of its parent's self time that came right before a node's calls.
struct Lead {
  double total = 0;
  double first = 0;  ///< Before the first call.
  double least = 0;  ///< Before any one call.

  /// The part that comes with every call, such as Kokkos's own work round it. The rest is whatever
  /// else the program did there now and then.
  double recurring(std::uint64_t calls) const {
    return std::min(total, 2 * least * static_cast<double>(calls));
  }
  void merge(const Lead& other);
};

/// The finished calls of one size: from 2^(bits - 1) bytes to under 2^bits; no bytes for 0 bits.
struct SizeClass {
  int bits = 0;
  std::uint64_t calls = 0;
  double time = 0;
  double least = 0;  ///< The quickest call's seconds.
};

/// Figures that add up over calls, threads and ranks.
struct Totals {
  std::uint64_t calls = 0;
  std::uint64_t unfinished = 0;
  std::uint64_t bytes = 0;
  double time = 0;  ///< Seconds on the host, children included.
  CallStatistics timed;
  bool estimated = false;
  bool unlabelled = false;  ///< A kernel whose name is that of its functor's type.
  /// Half the width of the 95% interval of `time`; absent where the samples are too few to tell.
  std::optional<double> margin = 0.0;
  DeviceUse device;
  double tool_time = 0;  ///< The part of its self time that the tools took.
  double wait_time = 0;  ///< The part in which their fences waited for the program's work.
  /// Of a copy: the calls between other addresses than those of the few before.
  std::uint64_t new_blocks = 0;
  Lead lead;
  std::vector<SizeClass> sizes;             ///< For the kind `call`; smallest first.
  std::uint64_t calls_of_unknown_size = 0;  ///< If there are any, `bytes` is only a part.
  /// For a call that starts persistent requests: how many of those send or are collective.
  std::optional<std::uint64_t> messages;
  std::vector<std::string> devices;
  std::map<std::string, Metric> metrics;  ///< By the key of their Measure.
  /// Named texts that tools attached, such as a source line. Of each name the first is kept.
  std::map<std::string, std::string> facts;

  bool never_sampled() const { return estimated && timed.count == 0; }
  /// For `more` calls that were only counted.
  void add_untimed(std::uint64_t more, double their_time, double its_margin);
  void add_size(const SizeClass& more);
  void merge(const Totals& other);
};

struct Node : Totals {
  NodeId parent = kRoot;
  Kind kind = Kind::root;
  std::string name;
  std::shared_ptr<CopyRoute> copy;  ///< Apart, since it is large and few nodes have one.
  Spread rank_time;
  Spread rank_self;
  Spread rank_device;
  Spread rank_quickest;  ///< Of each rank's quickest call.
  int first_rank = 0;    ///< The lowest rank that has the node, and its calls there.
  std::uint64_t first_rank_calls = 0;
};

/// A node is a (parent, kind, name). Parents come before their children, so a loop over the nodes
/// does what recursion would, at any depth.
class CallTree {
 public:
  CallTree() : nodes_(1) {}

  /// Finds or adds a node. Copies with one name but different routes stay apart.
  NodeId child(NodeId parent, Kind kind, std::string_view name, const CopyRoute* copy = nullptr);
  NodeId child_like(NodeId parent, const Node& model) {
    return child(parent, model.kind, model.name, model.copy.get());
  }

  /// Merges it with its like, if there is one. Returns where it went.
  NodeId add(Node node);

  /// Nodes are large, so growing a tree by steps costs more than filling it.
  void reserve(std::size_t count) {
    nodes_.reserve(count);
    ids_.reserve(count);
  }

  NodeId size() const { return static_cast<NodeId>(nodes_.size()); }
  const std::vector<Node>& nodes() const { return nodes_; }
  Node& operator[](NodeId id) { return nodes_[id]; }
  const Node& operator[](NodeId id) const { return nodes_[id]; }

  /// Declares all figures to be those of one rank.
  void assign_to_rank(int rank);
  /// Adds another rank's tree; returns where each of its nodes went. Those in `names` are renamed.
  std::vector<NodeId> merge(const CallTree& other, const std::map<NodeId, std::string>& names = {});

  /// Each node's children, longest first, then by name.
  std::vector<std::vector<NodeId>> children() const;
  /// Each node's time less its children's; never negative, though estimates may overshoot.
  std::vector<double> self_times() const;
  /// Each node's device time with that of all below it.
  std::vector<double> inclusive_device_times() const;
  /// What shares are taken of: the root's time, or more where threads ran side by side.
  double whole_time() const;
  /// A number for each node, below `size()`, that is the same where kind and name are.
  std::vector<NodeId> label_numbers() const;
  /// The names from the top down to `id`. So that listing paths stays linear in a tree of any
  /// depth, `...` stands for all but the last 128.
  std::vector<std::string> path_to(NodeId id) const;

  /// Visits each node as `enter(id)` before its children and `leave(id)` after them, in the order
  /// of `children()`. `enter` returns false to skip the children and `leave`.
  template <class Enter, class Leave>
  void walk(Enter enter, Leave leave) const {
    walk(children(), enter, leave);
  }
  /// The same, for a caller that has `children()` already.
  template <class Enter, class Leave>
  static void walk(const std::vector<std::vector<NodeId>>& below, Enter enter, Leave leave) {
    std::vector<std::pair<NodeId, std::size_t>> open{{kRoot, 0}};
    while (!open.empty()) {
      auto& [id, next] = open.back();
      if (next == below[id].size()) {
        if (id != kRoot) leave(id);
        open.pop_back();
      } else if (const NodeId node = below[id][next++]; enter(node)) {
        open.emplace_back(node, 0);
      }
    }
  }

 private:
  std::vector<Node> nodes_;
  HashIndex<NodeId> ids_;
};

}  // namespace kp
