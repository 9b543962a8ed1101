// Call paths: each distinct place where a thread has met an event.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <deque>
#include <string>
#include <string_view>
#include <utility>

#include "runtime/base/hash_index.hpp"
#include "runtime/base/rarely.hpp"
#include "runtime/base/scope.hpp"
#include "runtime/base/shelter.hpp"
#include "runtime/kokkos/copy_route.hpp"
#include "runtime/kokkos/kind.hpp"
#include "runtime/state/call_sample.hpp"
#include "runtime/state/stack_mark.hpp"

namespace kp {

/// Tools are numbered along the chain. An event with reach N goes to tools 0 to N - 1.
using Reach = std::uint16_t;

/// Beyond the limit on paths, one path stands for many labels.
enum class Folding : std::uint8_t {
  none,
  plain,
  picked,  ///< For labels that a gate picks; see Tool::picks_label.
};

/// The host kernel, if any, that is running while a path is open.
enum class HostKernel : std::uint8_t { none, serial, threaded };

/// An event's label and kind under its enclosing frames. A path lives as long as the run. Only its
/// thread changes it, and never its place, kind or text.
struct Path {
  // What an untimed event reads comes first.
  std::uint64_t calls = 0;  ///< Every launch, also those that a sampler held back.
  /// Calls before this one are only counted. A tool's `end` may lower it, for once.
  std::uint64_t next_timed = 0;
  std::uint64_t next_look = 0;  ///< From this many calls on, a SiteWatcher is asked again.
  Path* parent = nullptr;
  /// The path, or twin, with a sample that came next last time.
  Path* next_sampled = nullptr;
  /// Once it has a sample: its events' label, which a twin may not share, and their latest stack.
  const char* announced_text = "";
  /// Kernels and fences: back end and device. Allocations: the space. Copies: both spaces and the
  /// type. DualViews: 1 for the device.
  std::uint32_t detail = 0;
  std::uint32_t index = 0;  ///< Dense within the thread; a parent comes before its children.
  std::uint32_t text_size = 0;
  Reach reach = 0;  ///< How far the filters let it go.
  Kind kind = Kind::root;
  Folding folding : 2;
  HostKernel host_kernel : 2;
  StackProof proof;
  ClockedCalls clocked;
  const Path* announced = nullptr;  ///< Whose text that is: itself, or the model of a twin.

  const char* text = "";
  Path* successor = nullptr;  ///< What came next last time: loops make this a good guess.
  /// Where its latest event came from. For another stack, a SiteWatcher is asked too.
  const StackMark* mark = nullptr;
  CallSample* sample = nullptr;      ///< Of a hot path, under a budget.
  Path* former_successor = nullptr;  ///< For a path that comes at two points of a step.
  std::uint64_t bytes = 0;           ///< Allocated or copied here.
  const CopyRoute* copy = nullptr;   ///< Set for copies, whose text is only a key.

  std::string_view label() const { return {text, text_size}; }
  /// The label, or a copy's destination. Async-signal-safe.
  std::string_view short_name() const { return copy != nullptr ? copy->to_label : label(); }
  bool is_folded() const { return folding != Folding::none; }
  DeviceId device() const { return {detail}; }
  /// Null outside host kernels.
  const Path* outermost_host_kernel() const {
    if (host_kernel == HostKernel::none) return nullptr;
    const Path* path = this;
    while (path->parent->host_kernel != HostKernel::none) path = path->parent;
    return path;
  }
};

/// A path's name as people read it: a kernel's is demangled, and a copy's is made as `naming` says.
std::string readable_name(const Path& path, bool kokkos_mangles, CopyNaming naming);

/// What tells a path from the others of its thread.
struct PathKey {
  Path* parent;
  Kind kind;
  std::uint32_t detail;
  std::string_view label;
  Folding folding = Folding::none;

  std::size_t hash() const {
    return hash_of(label, (std::uint64_t{parent->index} << 32U) + detail * 16 + index_of(kind));
  }
  /// The labels' `==` is not always inlined, and then costs a lookup a third more.
  bool fits(const Path& path) const {
    return path.parent == parent && path.kind == kind && path.detail == detail &&
           path.folding == folding && path.text_size == label.size() &&
           std::equal(label.begin(), label.end(), path.text);
  }
};

/// One thread's paths. Labels are matched by content: their addresses mean nothing.
class PathTable : NotCopyable {
 public:
  using Paths = std::deque<Path, ShelterAllocator<Path>>;

  PathTable();

  Path& latest() const { return *latest_; }
  /// The likeliest next path of those with a sample; else the root.
  Path& foreseen() const { return *latest_->next_sampled; }

  /// The path that followed the latest one last time, if it is the one asked for.
  Path* guess(const Path* parent, Kind kind, std::uint32_t detail, const char* label) {
    Path* path = latest_->successor;
    if (KP_RARELY(path->parent != parent || path->kind != kind || path->detail != detail ||
                  std::strcmp(path->text, label) != 0)) {
      return nullptr;
    }
    return latest_ = path;
  }

  /// Null if there is none yet.
  [[gnu::always_inline]] Path* find(const PathKey& key) {
    const auto fits = [&](const Path* known) { return key.fits(*known); };
    Path* path = fits(latest_->successor)          ? latest_->successor
                 : fits(latest_->former_successor) ? latest_->former_successor
                                                   : index_.find(key.hash(), fits);
    if (path != nullptr) follow_with(*path);
    return path;
  }
  /// For a key that `find` did not know.
  Path& add(const PathKey& key);
  /// A further path like `model`, for another place in the program. No look-up ever finds it.
  Path& add_twin(const Path& model, std::string_view label);
  /// Has `guess` go by what followed this twin.
  void continue_from(Path& twin) { latest_ = &twin; }
  bool has_label(std::string_view label) const;
  const CopyRoute* keep(CopyRoute route) { return &routes_.emplace_back(std::move(route)); }

  Path& root() { return paths_.front(); }
  const Paths& all() const { return paths_; }

 private:
  void follow_with(Path& path) {
    // A folded path is never guessed: the head must note the label that it stands for.
    if (!path.is_folded() && latest_->successor != &path)
      latest_->former_successor = std::exchange(latest_->successor, &path);
    latest_ = &path;
  }
  Path& make(const PathKey& key);
  std::string_view keep_label(std::string_view label);

  Path* latest_;
  HashIndex<Path*> index_;
  Paths paths_;
  HashIndex<std::string_view> labels_;
  // None grows beyond its capacity, so labels stay in place.
  std::deque<ShelteredString> label_blocks_;
  std::deque<CopyRoute> routes_;
};

}  // namespace kp
