// Asks space-time-stack for its state from inside the program. Header-only: link nothing, and load
// the tool as usual. Without the tool, a snapshot is empty.
#pragma once

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstdint>
#include <iomanip>
#include <locale>
#include <map>
#include <memory>
#include <ostream>
#include <sstream>
#include <string>
#include <tuple>
#include <vector>

#include "kp_snapshot.h"

// Resolves where the tools are linked into the program; loaded ones are found by search.
extern "C" [[gnu::weak, gnu::visibility("default")]] int kp_service_v1(const char*, void*);

// NOLINTBEGIN(readability-identifier-naming): these follow the names that users already know.
namespace KokkosTools::SpaceTimeStack {

enum class StackKind { FOR, REDUCE, SCAN, REGION, COPY, SINGLE, ROOT };

inline const char* name_of(StackKind kind) {
  static const std::vector<const char*> names{"for",  "reduce", "scan", "region",
                                              "copy", "single", "root"};
  return names[static_cast<std::size_t>(kind)];
}

struct Copy {
  std::string destination;
  std::string destination_space;
  std::string source;
  std::string source_space;
  std::uint64_t bytes = 0;  ///< Over all calls.
  bool is_fill = false;
  bool is_onto_itself = false;
};

/// A kernel, region or copy at one place in the tree, over all threads. Times are in seconds, and
/// count open frames up to the snapshot.
struct StackNode {
  std::string name;
  StackKind kind = StackKind::ROOT;
  const StackNode* parent = nullptr;
  std::vector<const StackNode*> children;  ///< By kind, then name.
  double total_runtime = 0;
  std::int64_t number_of_calls = 0;
  bool is_estimate = false;  ///< Behind the sampler; the calls are exact all the same.
  Copy copy;                 ///< Filled if `kind` is COPY.

  double self_runtime() const {
    double time = total_runtime;
    for (const StackNode* child : children) time -= child->total_runtime;
    return std::max(time, 0.0);
  }

  /// The names from the top of the tree down, joined by `/`.
  std::string get_full_name() const {
    std::vector<const StackNode*> chain;
    for (const StackNode* node = this; node->parent != nullptr; node = node->parent) {
      chain.push_back(node);
    }
    std::string path;
    for (auto node = chain.rbegin(); node != chain.rend(); ++node) {
      path += (node == chain.rbegin() ? "" : "/") + (*node)->name;
    }
    return path;
  }
};

struct Allocation {
  std::string name;
  const void* ptr;  ///< As Kokkos reports it: for a View, its header.
  std::uint64_t size;
  const StackNode* frame;
};

struct Allocations {
  std::uint64_t total_size = 0;
  std::vector<Allocation> alloc_set;  ///< Largest first.
};

/// A memory space, by Kokkos's name for it.
using Space = std::string;

template <class SpaceHandle>
Space get_space(const SpaceHandle& handle) {
  const char* name = &handle.name[0];
  return {name, std::find(name, name + sizeof(handle.name) - 1, '\0')};
}

/// An unchanging snapshot. Its nodes last as long as any copy of it does.
class State {
 public:
  /// Takes a snapshot, from any thread, between `Kokkos::initialize` and `Kokkos::finalize`.
  static State get() {
    State state;
    kp_snapshot_request_v1 request{[](void* context, const kp_snapshot_v1* snapshot) {
                                     static_cast<State*>(context)->load(*snapshot);
                                   },
                                   &state};
    ask_for(request);
    return state;
  }

  /// False, with an empty tree, if space-time-stack is not running.
  bool is_available() const { return data_->available; }

  const StackNode& root() const { return data_->nodes.front(); }
  /// The innermost open frame of the thread that took the snapshot, or the root.
  const StackNode& getCurrentStackFrame() const { return data_->nodes[data_->current]; }
  /// All nodes; a parent comes before its children.
  const std::vector<StackNode>& nodes() const { return data_->nodes; }

  /// By full name, such as `solve/step/dot`; null if there is none. Names may hold `/` themselves.
  const StackNode* find(const std::string& path) const { return find_if(path, nullptr); }
  /// For a name that both a region and a kernel have.
  const StackNode* find(const std::string& path, StackKind kind) const {
    return find_if(path, &kind);
  }

  std::vector<const StackNode*> copies() const {
    std::vector<const StackNode*> found;
    for (const StackNode& node : nodes()) {
      if (node.kind == StackKind::COPY) found.push_back(&node);
    }
    return found;
  }

  std::vector<Space> spaces() const {
    std::vector<Space> names;
    for (const auto& space : data_->live) names.push_back(space.first);
    return names;
  }
  const Allocations& getLiveAllocs(const Space& space) const { return in(data_->live, space); }
  /// What was live when `space` reached its peak.
  const Allocations& getHighWaterMemAllocs(const Space& space) const {
    return in(data_->at_peak, space);
  }

  /// The calls, times and bytes copied since `earlier`. Memory stays as it is in this snapshot.
  State operator-(const State& earlier) const {
    State difference;
    Data& data = *difference.data_;
    data = *data_;
    const auto moved = [&](const StackNode* node) { return &data.nodes[index_of(*node)]; };
    for (StackNode& node : data.nodes) {
      if (node.parent != nullptr) node.parent = moved(node.parent);
      for (const StackNode*& child : node.children) child = moved(child);
    }
    for (auto* lists : {&data.live, &data.at_peak}) {
      for (auto& space : *lists) {
        for (Allocation& allocation : space.second.alloc_set)
          allocation.frame = moved(allocation.frame);
      }
    }

    std::vector<const StackNode*> twins(nodes().size(), &earlier.root());
    for (std::size_t i = 0; i < twins.size(); ++i) {
      if (i > 0) twins[i] = child_like(twins[index_of(*nodes()[i].parent)], nodes()[i]);
      if (twins[i] == nullptr) continue;
      data.nodes[i].total_runtime -= twins[i]->total_runtime;
      data.nodes[i].number_of_calls -= twins[i]->number_of_calls;
      data.nodes[i].copy.bytes -= twins[i]->copy.bytes;
    }
    return difference;
  }

  /// Prints the tree, longest first, and each space's memory. The stream's flags do not matter.
  void print(std::ostream& stream) const {
    std::ostringstream out;
    out.imbue(std::locale::classic());
    if (is_available()) {
      print_tree(out);
    } else {
      out << "No timings: space-time-stack is not running. Add kp_space_time_stack.so to "
             "KOKKOS_TOOLS_LIBS.\n";
    }
    for (const Space& space : spaces()) {
      out << space << ": " << getLiveAllocs(space).total_size << " bytes live, "
          << getHighWaterMemAllocs(space).total_size << " at the peak\n";
    }
    const std::string text = out.str();
    stream.write(text.data(), static_cast<std::streamsize>(text.size()));
  }

 private:
  struct Data {
    bool available = false;
    std::vector<StackNode> nodes{1};
    std::size_t current = 0;
    std::map<Space, Allocations> live;
    std::map<Space, Allocations> at_peak;
  };

  // Another tool may have opened ours without global symbols, so each library is asked in turn.
  static void ask_for(kp_snapshot_request_v1& request) {
    using Service = int (*)(const char*, void*);
    const auto answers = [&](Service service) {
      return service != nullptr && service(KP_SNAPSHOT_SERVICE_V1, &request) == 0;
    };
    if (answers(kp_service_v1)) return;
    if (answers(reinterpret_cast<Service>(dlsym(RTLD_DEFAULT, "kp_service_v1")))) return;
    std::vector<std::string> libraries;
    dl_iterate_phdr(
        [](dl_phdr_info* library, std::size_t, void* list) {
          static_cast<std::vector<std::string>*>(list)->emplace_back(library->dlpi_name);
          return 0;
        },
        &libraries);
    for (const std::string& library : libraries) {
      void* handle = dlopen(library.c_str(), RTLD_LAZY | RTLD_NOLOAD);
      if (handle == nullptr) continue;
      const bool done = answers(reinterpret_cast<Service>(dlsym(handle, "kp_service_v1")));
      dlclose(handle);
      if (done) return;
    }
  }

  static auto identity(const StackNode& node) {
    const Copy& copy = node.copy;
    return std::tie(node.kind, node.name, copy.destination_space, copy.source_space, copy.is_fill,
                    copy.is_onto_itself);
  }
  static bool precedes(const StackNode* a, const StackNode* b) {
    return identity(*a) < identity(*b);
  }

  static const StackNode* child_like(const StackNode* parent, const StackNode& model) {
    if (parent == nullptr) return nullptr;
    const auto found =
        std::lower_bound(parent->children.begin(), parent->children.end(), &model, precedes);
    return found != parent->children.end() && !precedes(&model, *found) ? *found : nullptr;
  }

  static const Allocations& in(const std::map<Space, Allocations>& lists, const Space& space) {
    static const Allocations none;
    const auto found = lists.find(space);
    return found != lists.end() ? found->second : none;
  }

  std::size_t index_of(const StackNode& node) const {
    return static_cast<std::size_t>(&node - data_->nodes.data());
  }

  const StackNode* find_if(const std::string& path, const StackKind* kind) const {
    std::vector<std::pair<const StackNode*, std::size_t>> pending{{&root(), 0}};
    while (!pending.empty()) {
      const auto [node, offset] = pending.back();
      pending.pop_back();
      for (const StackNode* child : node->children) {
        if (path.compare(offset, child->name.size(), child->name) != 0) continue;
        const std::size_t end = offset + child->name.size();
        if (end == path.size() && (kind == nullptr || *kind == child->kind)) return child;
        if (end < path.size() && path[end] == '/') pending.emplace_back(child, end + 1);
      }
    }
    return nullptr;
  }

  void load_node(const kp_node_v1& from, StackNode& node) {
    node.name = from.name;
    node.kind = StackKind::FOR;
    while (node.kind != StackKind::ROOT && std::string(from.kind) != name_of(node.kind)) {
      node.kind = static_cast<StackKind>(static_cast<int>(node.kind) + 1);
    }
    node.total_runtime = from.seconds;
    node.number_of_calls = static_cast<std::int64_t>(from.calls);
    node.is_estimate = from.estimated != 0;
    if (node.kind == StackKind::COPY) {
      node.copy = {from.to_label, from.to_space,     from.from_label,         from.from_space,
                   from.bytes,    from.is_fill != 0, from.is_onto_itself != 0};
    }
    if (&node == &root()) return;
    node.parent = &data_->nodes[from.parent];
    data_->nodes[from.parent].children.push_back(&node);
  }

  Allocations load_allocations(const kp_allocation_v1* first, std::uint64_t count) const {
    Allocations list;
    for (const kp_allocation_v1* it = first; it != first + count; ++it) {
      list.alloc_set.push_back({it->label, it->pointer, it->bytes, &data_->nodes[it->node]});
      list.total_size += it->bytes;
    }
    std::sort(list.alloc_set.begin(), list.alloc_set.end(), [](const auto& a, const auto& b) {
      return std::tie(b.size, a.ptr) < std::tie(a.size, b.ptr);
    });
    return list;
  }

  void load(const kp_snapshot_v1& snapshot) {
    Data& data = *data_;
    data.nodes.resize(snapshot.node_count);
    for (std::size_t i = 0; i < data.nodes.size(); ++i) load_node(snapshot.nodes[i], data.nodes[i]);
    for (StackNode& node : data.nodes)
      std::sort(node.children.begin(), node.children.end(), precedes);
    for (std::size_t i = 0; i < snapshot.space_count; ++i) {
      const kp_space_v1& space = snapshot.spaces[i];
      data.live[space.name] = load_allocations(space.live, space.live_count);
      data.at_peak[space.name] = load_allocations(space.at_peak, space.at_peak_count);
    }
    data.current = snapshot.current_node;
    data.available = true;
  }

  void print_tree(std::ostream& out) const {
    constexpr std::size_t kDeepestIndent = 64;
    out << std::fixed << std::setprecision(6) << "   total (s)     self (s)      calls  name\n";
    std::vector<std::pair<const StackNode*, std::size_t>> pending{{&root(), 0}};
    while (!pending.empty()) {
      const auto [node, depth] = pending.back();
      pending.pop_back();
      if (depth > 0 && (node->number_of_calls > 0 || node->total_runtime > 0)) {
        out << std::setw(12) << node->total_runtime << ' ' << std::setw(12) << node->self_runtime()
            << ' ' << std::setw(10) << node->number_of_calls
            << std::string(2 * std::min(depth, kDeepestIndent), ' ') << node->name << " ["
            << name_of(node->kind) << (node->is_estimate ? "] (estimated)\n" : "]\n");
      }
      std::vector<const StackNode*> children = node->children;
      std::stable_sort(children.begin(), children.end(), [](const auto* a, const auto* b) {
        return a->total_runtime < b->total_runtime;
      });
      for (const StackNode* child : children) pending.emplace_back(child, depth + 1);
    }
  }

  std::shared_ptr<Data> data_ = std::make_shared<Data>();
};

inline std::ostream& operator<<(std::ostream& stream, const State& state) {
  state.print(stream);
  return stream;
}

}  // namespace KokkosTools::SpaceTimeStack
// NOLINTEND(readability-identifier-naming)
