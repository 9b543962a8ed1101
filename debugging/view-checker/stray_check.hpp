// Names the View that a stray access missed, or that was freed before it.
#pragma once

#include <deque>
#include <set>

#include "rims.hpp"
#include "traps.hpp"

namespace kp::check {

class StrayCheck {
 public:
  /// So many of the latest freed Views can be named.
  static constexpr std::size_t kMostFreed = 16384;

  StrayCheck(const Run& run, Views& views, MarkOrigins& origins, const Steps& steps, FaultLog& log)
      : run_(run), views_(views), origins_(origins), steps_(steps), log_(log) {}

  /// In the event of its free.
  void note_free(const View& view);
  /// `look` is the first since the accesses were trapped, and the one that found the damage.
  void judge(Traps::News news, const std::vector<Rims::Damage>& damage, const Look& look);
  /// Says so if a stray index explains the program's crash.
  void judge_crash(Trapped crash);

 private:
  /// What a report needs of a block, live or freed.
  struct Target {
    explicit Target(const View& view);
    /// From its data; 0 within them.
    std::uint64_t distance_to(std::uintptr_t address) const;

    std::string label;
    std::function<std::string()> find_place;
    std::string space;
    std::uintptr_t start;
    std::uint64_t bytes;
    unsigned element_bytes;
    bool is_excluded;
    std::uint64_t maker_stack;
    std::optional<Calls> freed_by;
  };

  std::optional<Target> target_of(std::uintptr_t address);
  Fault fault_of(const Trapped& access) const;
  void report(Fault fault, const Target& target, std::uintptr_t address, Trapped::Access access);
  bool report_wild(const Trapped& access, std::string_view outcome);
  bool report_wrapped_index(const Trapped& access);

  const Run& run_;
  Views& views_;
  MarkOrigins& origins_;
  const Steps& steps_;
  FaultLog& log_;
  std::deque<Target> freed_;
  std::set<std::pair<const Path*, void*>> judged_;         // Steps and instructions.
  std::map<std::string, std::set<std::string>> culprits_;  // For each kind, View and side.
};

}  // namespace kp::check
