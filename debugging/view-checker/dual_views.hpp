// Finds the two sides of each DualView, and keeps which of them has changed since they agreed.
#pragma once

#include <map>
#include <memory>

#include "views.hpp"

namespace kp::check {

/// A call of the program's, whose line can be looked up later.
struct Call {
  const Path* path = nullptr;  ///< Null for none.
  StackId stack = 0;
  std::uint64_t order = 0;
};

struct Change {
  Step writer;  ///< None unless it is known. Then the change came between these two.
  Step after;
  Step before;
  std::uint64_t order = 0;  ///< Among all changes and calls of `modify`.
};

struct Side {
  View* view = nullptr;
  std::optional<std::uint64_t> hash;
  Step hashed_at;
  std::optional<Change> change;  ///< The latest.
  Call modify;                   ///< Since the latest sync.
};

struct DualView {
  Side& side_in(const View& view) { return sides[sides[0].view == &view ? 0 : 1]; }
  Side& other(const Side& side) { return sides[&side == sides.data() ? 1 : 0]; }
  bool is_stale(const Side& side) {
    const std::optional<Change>& newer = other(side).change;
    return newer && (!side.change || side.change->order < newer->order);
  }
  void forget_changes() { sides[0].change = sides[1].change = std::nullopt; }

  std::array<Side, 2> sides;  ///< The device's, and the host's.
  Call made;
  bool was_made_there = true;  ///< Else that is the sync by which it became known.
  /// Else it is a View with a mirror that nothing has been copied to or from.
  bool is_certain = false;
  std::uint64_t flags_serial = 0;  ///< Of the View with its flags, where that is known.
  std::optional<Fault> suspicion;
};

class DualViews {
 public:
  using List = std::vector<DualView*>;

  DualViews(const Run& run, Views& views) : run_(run), views_(views) {}

  /// Kokkos makes a DualView's flags first, then one side, and then its mirror.
  void add(View& view, const Thread& thread);
  /// For a sync between Views that were not known to belong together.
  DualView& join(View& device, View& host, const Thread& thread);
  void part(DualView& dual);
  void remove(const View& view);

  DualView* of(const View* view) const;
  List all() const;
  bool empty() const { return by_view_.empty(); }
  Call call_on(const Thread& thread);
  View* flags_of(const DualView& dual) const;
  /// The sides that such a View has as modified.
  int count_marks(const View& flags) const;
  /// False if Kokkos's flags show that the program has cleared one mark before it made the other.
  bool may_have_both_marks() const;

  /// Hashes these sides. With `is_writer`, only `step` can have changed them.
  void refresh(const std::vector<Side*>& sides, const Step& step, bool is_writer);

 private:
  const Run& run_;
  Views& views_;
  std::map<const View*, std::shared_ptr<DualView>> by_view_;
  std::map<std::uint64_t, View*> flags_;  // By serial.
  std::array<View*, 2> latest_{};         // The latest blocks that may get a mirror.
  std::uint64_t order_ = 0;
};

}  // namespace kp::check
