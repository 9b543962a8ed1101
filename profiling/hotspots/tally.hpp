// Adds samples up by path and stack.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <random>
#include <tuple>

#include "runtime/base/text.hpp"
#include "support/source/binary_file.hpp"
#include "support/source/owners.hpp"
#include "support/source/source_places.hpp"
#include "unwinder.hpp"

namespace kp {

class Tally {
 public:
  /// Beyond these, samples keep only their innermost address, and beyond twice as many not even
  /// that.
  static constexpr std::size_t kMostSpots = 50'000;

  /// The path that a sample is charged to. Both are null for the top level.
  struct Open {
    const Thread* thread = nullptr;
    const Path* path = nullptr;
  };
  /// The thread that was sampled.
  struct Subject {
    bool is_launcher = false;
    std::optional<std::size_t> number_in_team = {};
    bool was_spinning = false;  ///< In its latest sample that had an address.
  };

  explicit Tally(bool keeps_snapshots) : keeps_snapshots_(keeps_snapshots) {}

  void begin_batch() { unwinder_.doubt(); }

  void add(const Sample& sample, Open open, Subject& subject) {
    const bool is_host_work =
        open.path == nullptr || contains(kRegions | bit(Kind::root), open.path->kind);
    Trace found = trace(sample, is_host_work);
    if (!found.frames.empty()) subject.was_spinning = found.is_in_openmp;
    const Activity activity = subject.was_spinning ? Activity::spinning : sample.activity;
    if (subject.was_spinning) found.frames.clear();
    const StackId stack = keep(std::move(found));
    times_[{open.thread, open.path, stack, activity, subject.is_launcher}] += sample.weight;
    total_ += sample.weight;

    const Path* kernel = open.path != nullptr ? open.path->outermost_host_kernel() : nullptr;
    if (kernel != nullptr && kernel->host_kernel == HostKernel::threaded &&
        subject.number_in_team && activity != Activity::spinning)
      work_[{open.thread, kernel}][*subject.number_in_team] += sample.weight;
    if (kernel != nullptr && keeps_snapshots_ && activity == Activity::running)
      snapshots_[{open.thread, kernel}].add(stack, sample.registers);
  }

  Nanoseconds total() const { return total_; }
  bool is_full() const { return times_.size() >= kMostSpots; }

  void add_to(Profile& whole, const CodeSource::NodeOf& node_of, std::size_t team_size) const {
    CodeProfile& profile = whole.code;
    const std::vector<StackId> moved = profile.code.merge(code_);
    for (const auto& [key, time] : times_) {
      const auto& [thread, path, stack, activity, is_launcher] = key;
      const NodeId node = path != nullptr ? node_of(*thread, *path) : kRoot;
      profile.samples[{node, moved[stack], activity, is_launcher}] += seconds(time);
    }
    for (const auto& [kernel, by_number] : work_) {
      const auto& [thread, path] = kernel;
      const NodeId node = node_of(*thread, *path);
      if (node == node_of(*thread, *path->parent)) continue;  // A gate kept it out of the profile.
      std::vector<double> work(team_size);
      for (const auto& [number, time] : by_number) work[number] = seconds(time);
      profile.add_work(node, work);
    }
    for (const auto& [kernel, reservoir] : snapshots_) {
      std::vector<RegisterSnapshot>& all =
          whole.host.snapshots[node_of(*kernel.first, *kernel.second)];
      for (const RegisterSnapshot& it : reservoir.kept)
        all.push_back({moved[it.stack], it.registers});
    }
  }

 private:
  /// A fair choice of a kernel's samples.
  struct Reservoir {  // NOLINT(cert-msc51-cpp): any sequence will do.
    void add(StackId stack, const Registers& registers) {
      constexpr std::size_t kMost = 48;
      const std::size_t place = ++seen <= kMost ? seen - 1 : random() % seen;
      if (place >= kMost) return;
      kept.resize(std::max(kept.size(), place + 1));
      kept[place] = {stack, {registers.integers.begin(), registers.integers.end()}};
      for (std::uint64_t& it : kept[place].registers) it &= RegisterSnapshot::kMask;
    }

    std::vector<RegisterSnapshot> kept;
    std::size_t seen = 0;
    std::minstd_rand random;
  };

  /// Through these an OpenMP runtime yields, sleeps and reads the clock.
  static bool serves_openmp(std::string_view path) {
    const std::string_view name = file_name_of(path);
    return starts_with(name, "libc.") || starts_with(name, "libc-") ||
           starts_with(name, "libpthread") || name == "[vdso]";
  }

  struct Trace {
    std::vector<std::pair<std::uint32_t, std::uint64_t>> frames;  ///< Binary and offset.
    bool is_in_openmp = false;
  };
  using Key = std::tuple<const Thread*, const Path*, StackId, Activity, bool>;

  // Where callers are not wanted, it only leaves the libraries, to reach the line that called them.
  Trace trace(const Sample& sample, bool with_callers) {
    constexpr std::size_t kMostFrames = 32;
    Trace found;
    bool may_serve_openmp = true;
    unwinder_.walk(sample, [&](const LoadedCode::Mapping& mapping, std::uintptr_t address) {
      const std::string& path = mapping.binary.path;
      found.frames.emplace_back(code_.add(mapping.binary), address - mapping.bias);
      found.is_in_openmp = may_serve_openmp && is_openmp_runtime(path);
      may_serve_openmp = may_serve_openmp && serves_openmp(path);
      return !found.is_in_openmp && found.frames.size() < kMostFrames &&
             (with_callers || owner_of_binary(path) != Owner::user);
    });
    return found;
  }

  StackId keep(Trace found) {
    const std::size_t room = times_.size() >= 2 * kMostSpots ? 0 : is_full() ? 1 : SIZE_MAX;
    found.frames.resize(std::min(found.frames.size(), room));
    Stack stack;
    stack.reserve(found.frames.size());
    for (const auto& [binary, offset] : found.frames) stack.push_back(code_.add(binary, offset));
    return code_.add(stack);
  }

  Unwinder unwinder_;
  Code code_;
  std::map<Key, Nanoseconds> times_;
  std::map<std::pair<const Thread*, const Path*>, std::map<std::size_t, Nanoseconds>> work_;
  std::map<std::pair<const Thread*, const Path*>, Reservoir> snapshots_;
  const bool keeps_snapshots_;
  Nanoseconds total_ = 0;
};

}  // namespace kp
