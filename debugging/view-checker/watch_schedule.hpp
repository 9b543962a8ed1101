// Chooses the launches, and the stretches of host code, for which the Views' edges are watched.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "budget.hpp"
#include "traps.hpp"
#include "views.hpp"

namespace kp::check {

/// A watched access costs a thousand times a plain one, so each path gets a watch as soon as there
/// is time for one, and later ones ever more rarely.
class WatchSchedule {
 public:
  WatchSchedule(Traps& traps, Views& views)
      : watch_(traps.watch),
        views_(views),
        is_possible_(traps.obstacle().empty() && traps.watch.obstacle() == nullptr) {}

  /// For the kernel that the frame begins, or else for the host code after it. Where the user has
  /// narrowed the launches down, each path gets its first watch whatever that costs.
  void start(const Frame& frame, bool is_in_kernel, bool is_narrowed) {
    constexpr int kShareOfFirst = 45;
    constexpr int kShareOfOthers = 5;
    if (!is_possible_) return;
    if (owner_ == nullptr) owner_ = frame.thread;
    if (frame.thread != owner_ || (!is_in_kernel && watch_.is_on())) return;
    stop(*frame.thread);
    Budget& budget = is_in_kernel ? for_kernels_ : for_host_;
    std::uint64_t& due = (is_in_kernel ? kernels_ : host_)[frame.path];
    // One kernel may have many paths.
    bool* is_done = is_in_kernel && due == 0 ? &labels_[frame.path->label()] : nullptr;
    const int share = is_done != nullptr && !*is_done ? kShareOfFirst : kShareOfOthers;
    const bool is_wanted = (is_narrowed && due == 0) || budget.work() < kCheapSteps ||
                           (!suspects_.empty() && suspects_.erase({frame.path, is_in_kernel}) != 0);
    latest_ = {frame.path, is_in_kernel};
    if (!is_wanted && (frame.path->calls < due || !budget.allows(share))) return;
    const Nanoseconds began = now();
    const std::vector<Edge> edges = edges_of_views(is_in_kernel);
    const std::uint64_t most_steps =
        std::max<Nanoseconds>(kFreeSteps, budget.time_left(share) / watch_.step_time());
    const bool has_started = !edges.empty() && watch_.start(edges, most_steps);
    // Taking the keys away again costs as much.
    budget.charge(2 + edges.size() / 2, 2 * (now() - began));
    if (has_started || edges.empty()) {
      due = 4 * frame.path->calls + 1;
      if (is_done != nullptr) *is_done = true;
    }
    if (!has_started) return;
    budget_ = &budget;
    has_team_ = is_in_kernel && frame.device.back_end_name() == "OpenMP";
    views_.team.on_each_thread(has_team_, [&] { watch_.join(); });
  }

  /// For a flag that was raised in the latest kernel or host code that `start` was asked about. It
  /// may come from a comparison with poison, so a few such places are watched when they next run.
  void suspect_latest() {
    constexpr std::size_t kMostSuspects = 4;
    if (suspected_.size() < kMostSuspects && suspected_.insert(latest_).second)
      suspects_.insert(latest_);
  }

  void stop(const Thread& thread) {
    if (budget_ == nullptr) return;
    watch_.stop();
    if (&thread != owner_ || !thread.is_caller()) return;
    views_.team.on_each_thread(has_team_, [&] { watch_.leave(); });
    const std::uint64_t steps = watch_.take_steps();
    std::exchange(budget_, nullptr)
        ->charge(steps, static_cast<Nanoseconds>(steps) * watch_.step_time());
  }

  std::uint64_t unwatched_kernels() const {
    return std::count_if(labels_.begin(), labels_.end(), [](const auto& it) { return !it.second; });
  }

 private:
  static constexpr std::uint64_t kFreeSteps = 24'000;
  /// Until so many are spent, every launch is watched.
  static constexpr std::uint64_t kCheapSteps = 4'000;

  std::vector<Edge> edges_of_views(bool is_in_kernel) const {
    constexpr std::size_t kMostEdges = 4096;  // Each splits a mapping.
    const std::uint64_t page = getpagesize();
    const ViewList& views = views_.checked();
    std::vector<Edge> edges;
    for (auto it = views.rbegin(); it != views.rend() && edges.size() < kMostEdges; ++it) {
      const View& view = **it;
      if (!view.is_guarded() || !view.is_readable()) continue;
      const std::uintptr_t start = view.header->data.start;
      const std::uintptr_t end = start + view.header->data_bytes;
      // Only host code looks up a block's record, or frees it by the pointer before it.
      Edge edge{rounded_down(view.block - kLeadBytes, page), start, end,
                is_in_kernel ? view.block + 8 : view.block - 8,
                std::min(start, view.block + 8 + view.label.size() + 1)};
      for (; edge.page < start; edge.page += page) edges.push_back(edge);
      if (end % page == 0 || end < edge.page) continue;
      edge.page = rounded_down(end, page);
      edges.push_back(edge);
    }
    std::sort(edges.begin(), edges.end(),
              [](const Edge& a, const Edge& b) { return a.page < b.page; });
    return edges;
  }

  EdgeWatch& watch_;
  Views& views_;
  const bool is_possible_;
  Budget for_kernels_{kFreeSteps};
  Budget for_host_{kFreeSteps / 3};
  /// The call from which on a path is to be watched again; 0 if it never was.
  std::unordered_map<const Path*, std::uint64_t> kernels_;
  std::unordered_map<const Path*, std::uint64_t> host_;
  std::unordered_map<std::string_view, bool> labels_;  // Whether a kernel has been watched.
  using Place = std::pair<const Path*, bool>;          // With whether it is the kernel.
  Place latest_;
  std::set<Place> suspected_;
  std::set<Place> suspects_;  // Those yet to be watched.
  const Thread* owner_ = nullptr;
  Budget* budget_ = nullptr;  // Of the watch that threads have yet to leave.
  bool has_team_ = false;
};

}  // namespace kp::check
