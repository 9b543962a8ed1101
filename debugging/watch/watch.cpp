#include <algorithm>
#include <map>

#include "formats/position/position.hpp"
#include "pace_meter.hpp"
#include "runtime/io/repeater.hpp"
#include "runtime/tool/tool.hpp"
#include "schedule.hpp"
#include "support/mpi/calls.hpp"

namespace kp {
namespace {

constexpr Setting kInterval =
    Setting{"KOKKOS_TOOLS_WATCH_INTERVAL", Setting::Type::number, "5",
            "The seconds between rewrites of the position, and without an event that are a stall."}
        .between(0.01, 3600);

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

/// Tells from outside, with no work at any event, whether a process is getting anywhere.
class Progress {
 public:
  explicit Progress(const Run& run) : run_(run), moved_(now()) {}

  /// Fills in the frames, the peer and the pace. Needs a pause.
  void look(Position& position) {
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

  /// As of the latest look.
  Nanoseconds still_for() const { return looked_ - moved_; }

 private:
  /// The poll that `thread` has made most often since the previous look, if any.
  const Path* count_polls(const Thread& thread, std::uint64_t& frames) {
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

  void measure_pace(const Path* place, Position& position) {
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

  const Run& run_;
  const Path* step_ = nullptr;  // The outermost region or kernel that is called again and again.
  PaceMeter pace_;
  Nanoseconds moved_;
  Nanoseconds looked_ = moved_;
  std::uint64_t events_ = 0;
  std::vector<std::size_t> known_paths_;  // How many of each thread's have been searched for polls.
  std::vector<std::map<const Path*, std::uint64_t>> polls_;  // By thread; with their calls.
};

class Watch final : public Tool {
 public:
  static ToolSpec spec() {
    return {"watch", "Keeps a small file that tells kp watch where the process is", {&kInterval}};
  }

  explicit Watch(const Context& context) : Tool(context), progress_(run()) {
    wants.events = kFrames;
    wants.takes_samples = wants.has_steady_cost = true;
    const Process& process = run().process;
    for (std::size_t i = 0; i < std::min<std::size_t>(process.command.size(), 32); ++i)
      position_.command.push_back(process.command[i].substr(0, 256));
    position_.host = process.host;
    position_.pid = process.id;
    position_.started = seconds(run().start + run().unix_offset);
    take_place_in_job();
    if (!output().is_muted())
      repeater_.start(run().warnings, std::chrono::duration<double>(interval_ / 5),
                      [this] { write_if_due(); });
  }

  // The runtime is about to close the open frames, which are just what a reader wants to see.
  void prepare_report(Occasion occasion) override {
    const bool is_ending = Report{occasion, 0}.is_last() || occasion == Occasion::abrupt;
    if (!repeater_.is_running() || !is_ending) return;
    repeater_.stop();
    position_.signal = run().facts.signal;
    if (!is_partial(occasion) || run().facts.fate.cause != Cause::signal)
      return output().remove_file(file_name_);
    if (look()) write();
  }

 private:
  void take_place_in_job() {
    const Process& process = run().process;
    position_.identity = {process.run, process.launch, process.program()};
    position_.rank = process.rank.value_or(0);
    position_.rank_count = process.rank_count.value_or(1);
    schedule_ = {interval_, position_.rank, position_.rank_count};
    position_.interval = schedule_.period();
  }

  bool look() {
    return run().head.while_paused([&] {
      // MPI may have told what the launcher did not.
      if (run().process.rank_count.value_or(1) != position_.rank_count) take_place_in_job();
      progress_.look(position_);
    });
  }

  void write() {
    const double still_for = seconds(progress_.still_for());
    position_.stalled_for = schedule_.is_stall(still_for) ? still_for : 0;
    position_.written = seconds(now() + run().unix_offset);
    output().write_file(file_name_, to_json(position_), "");
  }

  void write_if_due() {
    if (look() && schedule_.is_due(seconds(now() - run().start), seconds(progress_.still_for())))
      write();
  }

  const double interval_ = settings().number(kInterval).value_or(1);
  const std::string file_name_ = output().file_name(kPositionSuffix);
  Schedule schedule_{interval_, 0, 1};
  Progress progress_;
  Position position_;
  Repeater repeater_;
};

}  // namespace
}  // namespace kp

KP_DEFINE_TOOL(kp::Watch)
