// Finds out, for one thread, from which stack an event comes, and which path counts it.
#pragma once

#include <array>
#include <mutex>

#include "call_sites.hpp"
#include "runtime/base/process_hooks.hpp"
#include "runtime/tool/per_thread.hpp"
#include "runtime/tool/run.hpp"

namespace kp {

/// Each stack of a kernel, copy or call gets a path of its own, and so its own times. Other events
/// are only looked at now and then.
class ThreadSites {
 public:
  /// `mutex` guards `all`.
  ThreadSites(const Run& run, Thread& thread, CallSites& all, std::mutex& mutex)
      : run_(run), thread_(thread), all_(all), mutex_(mutex) {}

  /// As SiteWatcher::look.
  Path& look(Path& asked, const void* base);

 private:
  struct Meaning {
    CallSites::Entry entry;
    std::uint32_t unloads;  ///< When that was looked up.
  };
  using Seen = std::pair<const KnownStack, Meaning>;

  /// One way into the tools. A place has several, since a few events take a detour, as after a
  /// pause.
  struct Route {
    StackMark mark;
    const Path* asked = nullptr;
    Route* successor = nullptr;
  };

  struct OfPath {
    std::vector<Route*> routes;
    std::map<StackId, Path*> twins;
    bool is_taken = false;  ///< The path itself counts the events of some stack.
    /// Takes all events once their stacks are not told apart, and those stacks that were seen.
    Route* rest = nullptr;
    std::vector<Seen*> stacks_of_rest;
    std::uint64_t calls_sampled = 0;  ///< Those up to the latest look.
  };

  Route* route_at(Path& asked, const void* base);
  Route& rest_of(Path& asked);
  Route& add_route(const Path& asked, Path& own);
  Path* path_for(Path& asked, StackId stack);
  Path* unused_path(Path& asked, const char* label);
  void sample_stack(OfPath& known, const void* base);
  Seen& stack_at(const void* base, bool is_for_a_new_path);
  void explain(Seen& seen);
  std::uint32_t unloads() const { return unloads_.load(std::memory_order_relaxed); }

  const Run& run_;
  Thread& thread_;
  CallSites& all_;
  std::mutex& mutex_;
  const std::atomic<std::uint32_t>& unloads_ = library_unloads();

  PathVector<OfPath> paths_;
  std::deque<Route> routes_;
  Route* latest_route_ = nullptr;
  std::map<KnownStack, Meaning> stacks_;
  std::array<Seen*, 8> latest_stacks_{};  // A new label often comes from a stack just seen.
  std::size_t unwound_ = 0;
  std::uint64_t looks_ = 0;
};

}  // namespace kp
