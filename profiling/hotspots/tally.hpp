// Adds samples up by path and stack.
#pragma once

#include <map>
#include <optional>
#include <tuple>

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

  void begin_batch() { unwinder_.doubt(); }
  void add(const Sample& sample, Open open, Subject& subject);

  Nanoseconds total() const { return total_; }
  bool is_full() const { return times_.size() >= kMostSpots; }
  void add_to(CodeProfile& profile, const CodeSource::NodeOf& node_of, std::size_t team_size) const;

 private:
  struct Trace {
    std::vector<std::pair<std::uint32_t, std::uint64_t>> frames;  ///< Binary and offset.
    bool is_in_openmp = false;
  };
  using Key = std::tuple<const Thread*, const Path*, StackId, Activity, bool>;

  Trace trace(const Sample& sample, bool with_callers);
  StackId keep(Trace found);

  Unwinder unwinder_;
  Code code_;
  std::map<Key, Nanoseconds> times_;
  std::map<std::pair<const Thread*, const Path*>, std::map<std::size_t, Nanoseconds>> work_;
  Nanoseconds total_ = 0;
};

}  // namespace kp
