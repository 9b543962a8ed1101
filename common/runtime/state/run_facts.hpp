#pragma once

#include <array>
#include <atomic>
#include <exception>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/base/tags.hpp"
#include "runtime/state/cost_meter.hpp"
#include "runtime/state/events.hpp"

namespace kp {

/// How the process is ending, where that is not by `Kokkos::finalize`. A signal handler fills it
/// in, so it owns no memory.
struct Fate {
  std::optional<Cause> cause;
  int signal = 0;  ///< Also one whose handler went on to end the process.
  int status = 0;  ///< Of an exit or an MPI_Abort.
  /// The process may be damaged, or in the middle of anything, so only the profile is written.
  bool is_abrupt = false;
  /// It holds even if `Kokkos::finalize` follows, as in a handler, or since MPICH 5 returns from
  /// MPI_Abort and the program runs on until its launcher has killed it.
  bool is_sealed = false;
  Nanoseconds time = 0;

  /// The innermost open frame; in a kernel's worker, that of the thread that launched it.
  const Thread* thread = nullptr;
  const Path* place = nullptr;

  /// The innermost first. A caller's address lies within its call instruction.
  std::array<std::uintptr_t, 96> stack{};
  std::size_t depth = 0;

  const char* exception_type = "";  ///< Mangled.
  std::exception_ptr exception = {};
};

/// What the head has learnt about the run. Tools only read it.
struct RunFacts {
  std::uint64_t interface_version = 0;
  std::size_t most_paths = 0;  ///< Beyond these, labels fold.
  Tags tags;

  /// The share of the run that the tools may cost; 0 for no limit.
  double budget = 0;

  // Set once the last tool has been made.
  std::vector<std::string> tool_names;
  Reach fence_reach = 0;       ///< Of the fences that are in no kernel.
  Reach unfiltered_reach = 0;  ///< Up to the first gate that leaves out whole paths.
  Metering metering = Metering::off;
  /// Under a budget: the first tool that needs every call timed. Empty if there is none.
  std::string tool_against_samples;
  Nanoseconds start_up_time = 0;   ///< What loading and making the tools took.
  Nanoseconds shut_down_time = 0;  ///< What preparing their last reports took.

  // Reading these two needs a pause.
  std::map<std::string, std::string> metadata;
  std::map<std::uint32_t, Section> sections;

  /// From when the last tool has been made until the last report has been written.
  std::atomic<bool> is_under_way{false};
  /// Whether labels may be mangled type names, going by Kokkos's version.
  std::atomic<bool> has_mangled_names{true};
  /// The threads that run a host kernel; 0 while that is unknown.
  std::atomic<int> host_threads{0};
  /// The latest signal that is being reported, or 0.
  std::atomic<int> signal{0};
  /// Read it in a report or `salvage`.
  Fate fate;
};

}  // namespace kp
