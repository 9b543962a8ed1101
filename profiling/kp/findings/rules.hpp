// Each rule looks for one cause, and lists the places where it applies.
#pragma once

#include "findings/findings.hpp"
#include "findings/savings.hpp"
#include "render/units.hpp"
#include "runtime/base/text.hpp"

namespace kp {

/// A place that is called this often on a rank is in a loop.
inline constexpr double kCallsOfALoop = 10;
/// A smaller stake makes no finding.
inline constexpr double kLeastSeconds = 0.005;
inline constexpr double kLeastImbalance = 0.05;  ///< Of the run.

// These take their stakes from `savings`.
Finding allocation_in_loops(const ProgramReport& report, Savings& savings);
Finding small_copies(const ProgramReport& report, Savings& savings);
Finding repeated_copies(const ProgramReport& report, Savings& savings);
Finding fences(const ProgramReport& report, Savings& savings);
Finding short_kernels(const ProgramReport& report, Savings& savings);
Finding tiny_messages(const ProgramReport& report, Savings& savings);
Finding polling(const ProgramReport& report, Savings& savings);
Finding crowded_cores(const ProgramReport& report, Savings& savings);
Finding unoptimised_build(const ProgramReport& report, Savings& savings);
Finding atomics(const ProgramReport& report, Savings& savings);
Finding reference_counts(const ProgramReport& report, Savings& savings);
Finding small_tiles(const ProgramReport& report, Savings& savings);
Finding small_teams(const ProgramReport& report, Savings& savings);
Finding scalar_loops(const ProgramReport& report, Savings& savings);
Finding uneven_threads(const ProgramReport& report, Savings& savings);
Finding unused_cores(const ProgramReport& report, Savings& savings);
Finding input_and_output(const ProgramReport& report, Savings& savings);
Finding slow_steps(const ProgramReport& report, Savings& savings);
Finding drift(const ProgramReport& report, Savings& savings);
Finding host_set_up(const ProgramReport& report, Savings& savings);
Finding outside_kokkos(const ProgramReport& report, Savings& savings);

// These take the device's time too.
Finding page_ping_pong(const ProgramReport& report, Savings& savings);
Finding few_blocks(const ProgramReport& report, Savings& savings);
Finding spills(const ProgramReport& report, Savings& savings);
Finding low_occupancy(const ProgramReport& report, Savings& savings);

/// Its stake is time that the quicker ranks lose. The others can claim that only where MPI was
/// measured.
Finding imbalance(const ProgramReport& report, Savings& savings);
/// Places where the ranks differ, but that `imbalance` cannot blame.
Finding uneven_ranks(const ProgramReport& report);
/// A rank that is late by no fault of the program's.
Finding slow_core(const ProgramReport& report);
/// Of the `seconds` that a rank works longer than the mean, those that its core cannot explain.
double beyond_its_core(const ProgramReport& report, int rank, double seconds);
Finding leaks(const ProgramReport& report);
Finding growing_memory(const ProgramReport& report);
Finding growing_process(const ProgramReport& report);
Finding replaced_views(const ProgramReport& report);
Finding unlabelled_kernels(const ProgramReport& report);

/// Whether it, or a path round it, is called `kCallsOfALoop` times.
bool is_in_a_loop(const ProgramReport& report, NodeId id);

/// In quotes, and short enough for a sentence.
std::string named(std::string_view name);
/// A path by its name, or a copy by what it writes.
std::string mention(const ProgramReport& report, NodeId id);
std::string views_named(const ViewGroup& views);
/// `in "solve"`, or `at the top level`.
std::string within(const ProgramReport& report, NodeId id);

}  // namespace kp
