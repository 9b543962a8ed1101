#include "progress.hpp"

#include <algorithm>

#include "support/mpi/calls.hpp"

namespace kp {
namespace {

constexpr std::size_t kMostFrames = 8;
constexpr std::size_t kLongestName = 300;

bool is_poll(const Path& path) {
  const mpi::Call* call = path.kind == Kind::call ? mpi::call_named(path.label()) : nullptr;
  return call != nullptr && call->role == mpi::Role::poll;
}

std::string name_for_position(const Path& path, const Run& run) {
  return readable_name(path, run.facts.has_mangled_names, CopyNaming::report)
      .substr(0, kLongestName);
}

}  // namespace

const Path* Progress::count_polls(const Thread& thread, std::uint64_t& frames) {
  if (thread.index >= polls_.size()) {
    polls_.resize(thread.index + 1);
    known_paths_.resize(thread.index + 1);
  }
  const PathTable::Paths& paths = thread.paths.all();
  for (std::size_t& next = known_paths_[thread.index]; next < paths.size(); ++next) {
    if (is_poll(paths[next])) polls_[thread.index][&paths[next]] = 0;
  }
  const Path* busiest = nullptr;
  std::uint64_t most = 0;
  for (auto& [path, calls] : polls_[thread.index]) {
    if (path->calls - calls > most) {
      most = path->calls - calls;
      busiest = path;
    }
    calls = path->calls;
    frames -= calls;
  }
  return busiest;
}

void Progress::measure_pace(const Path* place, Position& position) {
  const Path* outermost = nullptr;
  for (; place != nullptr; place = place->parent) {
    if (contains(kRegions | kKernels, place->kind) && place->calls >= 3) outermost = place;
  }
  bool is_better = step_ == nullptr || pace_.has_ended();
  for (const Path* above = step_; !is_better && above != nullptr; above = above->parent)
    is_better = above == outermost;
  if (is_better && outermost != nullptr && outermost != step_) {
    step_ = outermost;
    pace_ = {};
  }
  position.pace.reset();
  if (step_ == nullptr) return;
  pace_.look(seconds(now() - run_.start), step_->calls);
  if (const auto both = pace_.at_first_and_now(); both && !pace_.has_ended())
    position.pace = {name_for_position(*step_, run_), both->first, both->second};
}

void Progress::look(Position& position) {
  std::uint64_t events = 0;
  const Path* place = nullptr;
  position.peer.reset();
  run_.threads.for_each([&](const Thread& thread) {
    std::uint64_t frames = thread.latest_id;
    const Path* poll = count_polls(thread, frames);
    const bool is_in_poll = is_poll(*thread.position());
    events += 2 * frames - (thread.stack.size() - (is_in_poll ? 1 : 0));

    // The first thread that has anything open speaks for the process, unless another is in MPI.
    const Path* own =
        poll != nullptr && poll->parent == thread.position() ? poll : thread.position();
    if (own->parent == nullptr ||
        (place != nullptr && (place->kind == Kind::call || own->kind != Kind::call)))
      return;
    place = own;
    if (own == thread.position()) position.peer = thread.stack.back().peer();
  });

  measure_pace(place, position);
  position.frames.clear();
  for (; place != nullptr && place->parent != nullptr && position.frames.size() < kMostFrames;
       place = place->parent) {
    position.frames.push_back({place->kind, name_for_position(*place, run_)});
  }
  std::reverse(position.frames.begin(), position.frames.end());
  looked_ = now();
  if (events != events_) moved_ = looked_;
  events_ = events;
}

}  // namespace kp
