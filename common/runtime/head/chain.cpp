#include "runtime/head/chain.hpp"

#include <algorithm>

namespace kp {

void Chain::add(Member member) {
  members_.push_back(std::move(member));
  ++size_;
}

bool Chain::is_cut_short() const {
  return !members_.empty() && members_.back().tool->wanted().to_end_the_chain;
}

bool Chain::has(std::string_view name) const {
  return std::any_of(members_.begin(), members_.end(),
                     [&](const Member& member) { return member.name == name; });
}

KindSet Chain::events_from(Reach position) const {
  KindSet events = 0;
  for (; position < size_; ++position) events |= members_[position].tool->wanted().events;
  return events;
}

bool Chain::fences_kernels() const {
  return std::any_of(members_.begin(), members_.end(), [](const Member& member) {
    return (member.tool->wanted().fenced & kKernels) != 0;
  });
}

std::string Chain::tool_against_samples() const {
  const auto found = std::find_if(members_.begin(), members_.end(), [](const Member& member) {
    const Wants& wants = member.tool->wanted();
    return wants.gate != Gate::none || ((wants.events & kFrames) != 0 && !wants.takes_samples);
  });
  return found != members_.end() ? found->name : "";
}

void Chain::add_closing_parts(const Run& run) {
  for (Reach position = size_; position-- > 0;) {
    try {
      auto part = members_[position].tool->make_closing_part({run, size_, 0, {}});
      if (part != nullptr) add({members_[position].name, std::move(part), true, true});
    } catch (...) {
      warn_of_exception(position);
    }
  }
}

void Chain::seal(std::optional<bool> forced_fences, bool has_device_times) {
  forced_fences_ = forced_fences;
  ungated_reach_ = size_;
  bool is_metered = false;
  bool is_steady = true;
  for (Reach position = 0; position < size_; ++position) {
    const Listener listener{members_[position].tool.get(), position};
    const Wants& wants = listener.tool->wanted();
    everyone_.push_back(listener);
    if (wants.gate != Gate::none) {
      (wants.gate == Gate::by_path ? path_gates_ : launch_gates_).push_back(listener);
      ungated_reach_ = std::min(ungated_reach_, static_cast<Reach>(position + 1));
    }
    allocation_sites_ = allocation_sites_ || wants.allocation_sites;
    is_metered = is_metered || wants.cost_of_tools;
    is_steady = is_steady && (wants.has_steady_cost || wants.events == 0);
    events_ |= wants.events;
    for (std::size_t index = 0; index < kKindCount; ++index) {
      const auto kind = static_cast<Kind>(index);
      if (contains(wants.events, kind)) add_to_route(kind, listener, has_device_times);
    }
  }
  if (is_metered) metering_ = is_steady ? Metering::some_events : Metering::every_event;
}

void Chain::add_to_route(Kind kind, Listener listener, bool has_device_times) {
  const Member& member = members_[listener.position];
  const Wants& wants = listener.tool->wanted();
  Route& route = routes_[index_of(kind)];
  route.all.push_back(listener);
  route.first_listener = route.all.front().position;
  if (member.handles_begin && wants.begin) {
    route.has_begin_handlers = true;
    (wants.start_time_in_begin ? route.begin_after_clock : route.begin_before_clock)
        .push_back(listener);
  }
  if (member.handles_end) route.end.push_back(listener);
  if (contains(wants.timed, kind))
    route.first_timed = std::min(route.first_timed, listener.position);

  const bool is_gate = wants.gate != Gate::none;
  const bool fenced = forced_fences_
                          ? *forced_fences_ && !is_gate && contains(kKernels | kRegions, kind)
                          : contains(wants.fenced, kind) &&
                                !(has_device_times && wants.device_times_replace_fences);
  if (!fenced) return;
  route.first_fenced = std::min(route.first_fenced, listener.position);
  events_ |= kKernels;  // No fence may come while a host kernel is open.
}

void Chain::warn_of_exception(Reach position) const {
  const std::string& name = members_[position].name;
  warnings_.warn("exception in " + name, "{} failed ({}); its results may be incomplete.",
                 printable(name), describe_exception());
}

}  // namespace kp
