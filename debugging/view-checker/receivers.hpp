// The Views that MPI writes: in the call that is open, or at any time until a request completes.
#pragma once

#include <map>

#include "views.hpp"

namespace kp::check {

class Receivers {
 public:
  void note_given(View& view, const Frame& call) {
    view.receiver = {call.thread, call.path};
    views_.emplace(view.serial, &view);
  }
  void note_awaited(View& view) {
    ++view.awaited_messages;
    views_.emplace(view.serial, &view);
  }
  /// Just after the call that has completed the request.
  void note_complete(View& view) {
    if (view.awaited_messages == 0 || --view.awaited_messages > 0) return;
    views_.erase(view.serial);
    if (view.receiver.path == nullptr) view.receiver = latest_call_;
  }
  void forget(const View& view) { views_.erase(view.serial); }

  bool has(const View& view) const { return views_.count(view.serial) != 0; }
  ViewList checked() const {
    ViewList views;
    for (const auto& [serial, view] : views_) {
      if (view->is_checked) views.push_back(view);
    }
    return views;
  }

  /// Returns the Views that the call may have written, since any may deliver an awaited message.
  ViewList end_call(const Frame& call) {
    latest_call_ = {call.thread, call.path};
    ViewList views = checked();
    for (auto it = views_.begin(); it != views_.end();)
      it = it->second->awaited_messages == 0 ? views_.erase(it) : std::next(it);
    return views;
  }

 private:
  std::map<std::uint64_t, View*> views_;  // By serial.
  Step latest_call_;
};

}  // namespace kp::check
