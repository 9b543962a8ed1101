// Keeps a sampler on each thread of the process, and charges what they find to the open paths.
#pragma once

#include <map>
#include <mutex>

#include "blocked_probe.hpp"
#include "openmp_team.hpp"
#include "path_log.hpp"
#include "runtime/io/repeater.hpp"
#include "runtime/tool/per_thread.hpp"
#include "tally.hpp"

namespace kp {

class Collector {
 public:
  /// Starts sampling, or warns that it cannot. Threads that open no frames of their own work for
  /// the calling one.
  Collector(const Run& run, const PerThread<Launcher>& launchers, Nanoseconds period);

  pid_t first_thread() const { return first_thread_; }
  void set_team(OpenMpTeam team);
  void stop();
  void add_to(Profile& profile, const CodeSource::NodeOf& node_of) const;

 private:
  struct Watched {
    std::unique_ptr<ThreadSampler> sampler;  ///< Null if it could not be had.
    std::optional<BlockedProbe> probe;
    Tally::Subject subject;
    bool has_failed = false;
  };

  void start();
  void collect();
  void find_threads();
  void number_team();
  void watch(pid_t id, Watched& thread, bool is_launcher);
  Launcher* launcher_with(pid_t id) const;
  void drain(pid_t id, Watched& thread);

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
  Tally tally_;
};

}  // namespace kp
