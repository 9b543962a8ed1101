#include "dual_views.hpp"

#include <algorithm>

#include "support/source/source_places.hpp"

namespace kp::check {

void DualViews::add(View& view, const Thread& thread) {
  if (contains(view.label, "DualView::modified_flags")) {
    flags_[view.serial] = &view;
    return;
  }
  const auto is_original = [&](const View* it) {
    return it != nullptr && it->bytes == view.bytes && view.label == it->label + "_mirror" &&
           of(it) == nullptr;
  };
  const auto* original = std::find_if(latest_.begin(), latest_.end(), is_original);
  if (original == latest_.end()) {
    latest_ = {&view, latest_[0]};
    return;
  }
  // After a resize on the host, the device's side is the mirror.
  const bool is_reversed = view.home == Home::gpu && (*original)->home != Home::gpu;
  DualView& dual = is_reversed ? join(view, **original, thread) : join(**original, view, thread);
  const std::uint64_t before = (*original)->serial - 1;
  dual.is_certain = flags_.count(before) != 0;
  if (dual.is_certain) dual.flags_serial = before;
}

DualView& DualViews::join(View& device, View& host, const Thread& thread) {
  for (const View* view : {&device, &host}) {
    if (DualView* earlier = of(view)) part(*earlier);
  }
  const auto dual = by_view_[&device] = by_view_[&host] = std::make_shared<DualView>();
  dual->sides[0].view = &device;
  dual->sides[1].view = &host;
  dual->made = call_on(thread);
  return *dual;
}

void DualViews::part(DualView& dual) {
  for (const View* view : {dual.sides[0].view, dual.sides[1].view}) by_view_.erase(view);
}

void DualViews::remove(const View& view) {
  if (DualView* dual = of(&view)) part(*dual);
  flags_.erase(view.serial);
  for (View*& it : latest_) it = it == &view ? nullptr : it;
}

DualView* DualViews::of(const View* view) const {
  const auto found = by_view_.find(view);
  return found != by_view_.end() ? found->second.get() : nullptr;
}

DualViews::List DualViews::all() const {
  List list;
  for (const auto& [view, dual] : by_view_) {
    if (view == dual->sides[0].view) list.push_back(dual.get());
  }
  std::sort(list.begin(), list.end(),
            [](const DualView* a, const DualView* b) { return a->made.order < b->made.order; });
  return list;
}

Call DualViews::call_on(const Thread& thread) {
  auto* places = run_.services.find<SourcePlaces>();
  return {thread.position(), places != nullptr ? places->stack_of_event() : 0, ++order_};
}

View* DualViews::flags_of(const DualView& dual) const {
  const auto found = flags_.find(dual.flags_serial);
  return found != flags_.end() ? found->second : nullptr;
}

int DualViews::count_marks(const View& flags) const {
  std::array<std::uint32_t, 2> marks{};
  if (flags.header && flags.home == Home::host)
    views_.memory_of(flags).read(flags.header->data.start, marks.data(), sizeof(marks));
  return (marks[0] != 0 ? 1 : 0) + (marks[1] != 0 ? 1 : 0);
}

bool DualViews::may_have_both_marks() const {
  return flags_.empty() || std::any_of(flags_.begin(), flags_.end(), [&](const auto& it) {
           return count_marks(*it.second) == 2;
         });
}

void DualViews::refresh(const std::vector<Side*>& sides, const Step& step, bool is_writer) {
  ViewList views;
  for (const Side* side : sides) {
    if (side->view->is_readable()) views.push_back(side->view);
  }
  views_.check_records(views);
  views.erase(std::remove_if(views.begin(), views.end(), [](View* it) { return it->is_gone; }),
              views.end());
  std::vector<Scan> scans;
  for (const View* view : views) scans.push_back({view->header->data, {}, nullptr, 0, true});
  if (views.empty() || !views_.run_scans(views, scans)) return;

  ++order_;
  for (std::size_t at = 0; at < views.size(); ++at) {
    Side& side = of(views[at])->side_in(*views[at]);
    if (side.hash && side.hash != scans[at].hash)
      side.change = {is_writer ? step : Step{}, side.hashed_at, step, order_};
    side.hash = scans[at].hash;
    side.hashed_at = step;
  }
  for (const View* view : views) {
    DualView& dual = *of(view);
    if (dual.sides[0].hash == dual.sides[1].hash) dual.forget_changes();
  }
}

}  // namespace kp::check
