#include <algorithm>
#include <map>
#include <mutex>
#include <set>
#include <system_error>

#include "openmp_team.hpp"
#include "path_log.hpp"
#include "runtime/io/repeater.hpp"
#include "runtime/tool/per_thread.hpp"
#include "runtime/tool/tool.hpp"
#include "tally.hpp"

namespace kp {
namespace {

// The default is a prime, to keep out of step with the program's own loops.
constexpr Setting kRate = Setting{"KOKKOS_TOOLS_HOTSPOTS_RATE", Setting::Type::integer, "307",
                                  "Samples for each second that a thread runs."}
                              .between(10, 10000);

constexpr Nanoseconds kLongestPause = 9'700'000;  // In step with no round figure.
constexpr Nanoseconds kBetweenSearches = 50'000'000;
constexpr std::size_t kMostThreads = 1024;

std::set<pid_t> other_threads() {
  std::set<pid_t> ids = threads_of_process();
  ids.erase(this_thread());
  return ids;
}

/// A thread is still listed for a while after perf has begun to refuse it.
bool is_ending(pid_t thread, const std::runtime_error& refusal) {
  const auto* of_system = dynamic_cast<const std::system_error*>(&refusal);
  return (of_system != nullptr && of_system->code() == std::errc::no_such_process) ||
         other_threads().count(thread) == 0;
}

/// Keeps a sampler on each thread of the process, and charges what they find to the open paths.
class Collector final : public CodeSource {
 public:
  /// Starts sampling, or warns that it cannot. Threads that open no frames of their own work for
  /// the calling one.
  Collector(const Run& run, const PerThread<Launcher>& launchers, Nanoseconds period)
      : run_(run), launchers_(launchers), period_(period) {
    // A process's first perf_event_open waits for every processor, which takes some 10 ms.
    starter_ = background_thread(run.warnings, [this] { start(); });
  }

  pid_t first_thread() const { return first_thread_; }

  void set_team(OpenMpTeam team) {
    const std::lock_guard lock(mutex_);
    team_ = std::move(team);
    number_team();
  }

  void stop() {
    if (starter_.joinable()) starter_.join();
    if (!repeater_.is_running()) return;
    repeater_.stop();
    const std::lock_guard lock(mutex_);
    tally_.begin_batch();
    for (auto& [id, thread] : watched_) drain(id, thread);
    const auto first = watched_.find(first_thread_);
    if (first != watched_.end() && first->second.sampler == nullptr &&
        now() - run_.start > 10 * kBetweenSearches)
      run_.warnings.warn("blocked signal", "the main thread blocks SIGURG, so it was not sampled.");
    watched_.clear();
    if (const double share = ratio(seconds(lost_), seconds(lost_ + tally_.total())); share > 0.05) {
      run_.warnings.warn("lost samples",
                         "{:.0f}% of the CPU's samples were lost, since the tools' thread fell "
                         "behind; the hot spots' times are too low by that much.",
                         100 * share);
    }
    if (tally_.is_full()) {
      run_.warnings.warn("many spots",
                         "there are over {} hot spots, so further ones have no callers.",
                         Tally::kMostSpots);
    }
  }

  void add_code(Profile& profile, const NodeOf& node_of,
                const TimesOf& /*times_of*/) const override {
    const std::lock_guard lock(mutex_);
    if (start_sampler_ == nullptr) return;
    profile.code.sample_period = seconds(period_);
    tally_.add_to(profile, node_of, team_.threads.size());
    profile.ranks[0].cores = team_.cores;
  }

 private:
  struct Watched {
    std::unique_ptr<ThreadSampler> sampler;  ///< Null if it could not be had.
    std::unique_ptr<ThreadSampler> probe;
    Tally::Subject subject;
    bool has_failed = false;
  };

  void start() {
    std::vector<std::string> causes;
    for (const auto method : {sample_with_perf, sample_with_timer}) {
      try {
        auto sampler = method({first_thread_, period_, kDeepStackBytes});
        const std::lock_guard lock(mutex_);
        watched_[first_thread_] = {std::move(sampler), sample_while_blocked(first_thread_), {true}};
        start_sampler_ = method;
        find_threads();
        return repeater_.start(run_.warnings,
                               std::chrono::nanoseconds(std::min(kLongestPause, 8 * period_)),
                               [this] { collect(); });
      } catch (const std::runtime_error& error) {
        causes.emplace_back(error.what());
      }
    }
    run_.warnings.warn("no sampling",
                       "the CPU cannot be sampled ({}), so there are no hot spots. The sysctl "
                       "kernel.perf_event_paranoid allows it at 2 or less.",
                       joined(causes, "; "));
  }

  void collect() {
    const std::lock_guard lock(mutex_);
    if (watched_.empty()) return;
    tally_.begin_batch();
    for (auto& [id, thread] : watched_) drain(id, thread);
    if (start_sampler_ == sample_with_timer && has_lost_timer_signal()) {
      watched_.clear();
      run_.warnings.warn("sampling ended",
                         "the program took SIGURG for itself, so the hot spots end there.");
    } else if (now() >= next_search_) {
      find_threads();
      next_search_ = now() + kBetweenSearches;
    }
  }

  void find_threads() {
    const std::set<pid_t> alive = other_threads();
    for (auto it = watched_.begin(); it != watched_.end();)
      it = alive.count(it->first) != 0 ? std::next(it) : watched_.erase(it);
    launchers_.for_each([&](Launcher& it) {
      if (it.id != 0 && alive.count(it.id) == 0) it.id = 0;
    });
    for (const pid_t id : alive) {
      if (watched_.size() >= kMostThreads && watched_.count(id) == 0) {
        run_.warnings.warn("too many threads", "only {} threads at a time are sampled.",
                           kMostThreads);
        continue;
      }
      Watched& thread = watched_[id];
      const bool is_launcher =
          id == first_thread_ || (launcher_with(id) != nullptr &&
                                  std::count(team_.threads.begin(), team_.threads.end(), id) == 0);
      // A thread that blocked the timer's signal may have done so only for a moment.
      const bool lacks_sampler = thread.sampler == nullptr && !thread.has_failed;
      if (lacks_sampler || (is_launcher && !thread.subject.is_launcher))
        watch(id, thread, is_launcher);
    }
    number_team();
  }

  void number_team() {
    const auto is_sampled = [&](pid_t id) {
      const auto found = watched_.find(id);
      return found != watched_.end() && found->second.sampler != nullptr;
    };
    // One that is not would seem to do no work.
    if (!std::all_of(team_.threads.begin(), team_.threads.end(), is_sampled)) return;
    for (std::size_t number = 0; number < team_.threads.size(); ++number)
      watched_[team_.threads[number]].subject.number_in_team = number;
  }

  void watch(pid_t id, Watched& thread, bool is_launcher) {
    thread.subject.is_launcher = is_launcher;
    if (is_launcher && !thread.probe) thread.probe = sample_while_blocked(id);
    try {
      thread.sampler =
          start_sampler_({id, period_, is_launcher ? kDeepStackBytes : kShallowStackBytes});
    } catch (const std::runtime_error& error) {
      thread.has_failed = true;
      if (is_ending(id, error)) return;
      run_.warnings.warn("thread not sampled", "some threads are not sampled ({}).", error.what());
    }
  }

  Launcher* launcher_with(pid_t id) const {
    Launcher* found = nullptr;
    launchers_.for_each([&](Launcher& it) { found = it.id == id ? &it : found; });
    return found;
  }

  void drain(pid_t id, Watched& thread) {
    const Launcher* launcher = launcher_with(thread.subject.is_launcher ? id : first_thread_);
    const auto charge = [&](const Sample& sample) {
      const std::optional<const Path*> path =
          launcher != nullptr ? launcher->log.at(sample.time) : nullptr;
      if (!path) return static_cast<void>(lost_ += sample.weight);
      tally_.add(sample, {*path != nullptr ? &launcher->state : nullptr, *path}, thread.subject);
    };
    if (thread.probe && id != this_thread()) thread.probe->drain(charge);
    if (thread.sampler == nullptr) return;
    const Nanoseconds overflow = thread.sampler->drain(charge);
    lost_ += overflow;
  }

  const Run& run_;
  const PerThread<Launcher>& launchers_;
  const Nanoseconds period_;
  const pid_t first_thread_ = this_thread();
  std::thread starter_;
  Repeater repeater_;

  mutable std::mutex mutex_;  // Guards the rest.
  std::unique_ptr<ThreadSampler> (*start_sampler_)(const SamplingRequest&) = nullptr;
  OpenMpTeam team_;
  std::map<pid_t, Watched> watched_;
  Nanoseconds next_search_ = 0;
  Nanoseconds lost_ = 0;
  Tally tally_{run_.services.find<SnapshotUser>() != nullptr};
};

class Hotspots final : public Tool {
 public:
  static ToolSpec spec() {
    return {"hotspots",
            "Samples the CPU, for hot functions and lines and the threads' shares",
            {&kRate}};
  }

  explicit Hotspots(const Context& context)
      : Tool(context),
        launchers_(run(), [](Thread& thread) { return std::make_unique<Launcher>(thread); }),
        collector_(run(), launchers_,
                   static_cast<Nanoseconds>(1e9 / settings().number(kRate).value_or(1))) {
    wants.events = wants.timed = kKernels | kRegions | kCopies | kFences | kCalls;
    wants.start_time_in_begin = true;
    wants.has_steady_cost = true;
    run().services.offer<CodeSource>(collector_);
  }

  void begin(const Frame& frame) override {
    Launcher& launcher = launchers_.of(*frame.thread);
    if (KP_RARELY(launcher.id.load(std::memory_order_relaxed) == 0)) launcher.id = this_thread();
    if (frame.path->host_kernel == HostKernel::threaded &&
        launcher.id.load(std::memory_order_relaxed) == collector_.first_thread() &&
        KP_RARELY(!knows_team_))
      meet_team(frame);
    launcher.log.add(frame.start, frame.path);
  }

  void end(const Frame& frame) override {
    launchers_.of(*frame.thread).log.add(frame.stop, frame.path->parent);
  }

  void prepare_report(Occasion occasion) override {
    if (Report{occasion, 0}.is_last()) collector_.stop();
  }

  void report(const Report& report) override {
    if (!report.is_last() || run().services.find<CodeStore>() != nullptr) return;
    output().print(
        "KokkosP: Hot spots are kept in the profile, and none is written. Add "
        "kp_space_time_stack.so and set KOKKOS_TOOLS_PROFILE=1, or use `kp run --hotspots`.\n",
        true);
  }

 private:
  void meet_team(const Frame& kernel) {
    knows_team_ = true;
    if (kernel.device.back_end_name() == "OpenMP") collector_.set_team(OpenMpTeam::of_caller());
  }

  PerThread<Launcher> launchers_;
  Collector collector_;
  bool knows_team_ = false;  // Only the first thread uses it.
};

}  // namespace
}  // namespace kp

KP_DEFINE_TOOL(kp::Hotspots)
