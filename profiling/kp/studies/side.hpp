// The figures of one side of a diff, with a reading from each of its runs.
#pragma once

#include <map>

#include "figures/account.hpp"
#include "figures/readings.hpp"
#include "inputs/program.hpp"

namespace kp {

struct NodeReadings {
  Readings time, self, fastest_call, margin, device_time, device_margin, calls, bytes;
  Basis basis = Basis::measured;  ///< Of the time, in the worst of the runs.
  Basis device_basis = Basis::measured;
};

struct MeasureReadings {
  Measure measure;
  std::size_t runs = 0;  ///< That recorded it.
  Basis basis = Basis::measured;
  std::map<NodeId, Readings> by_node;
};

struct Side {
  std::vector<NodeReadings> nodes;  // By node of the joint tree.
  std::map<std::string, Readings> peaks;
  std::map<std::string, MeasureReadings> measures;
  bool has_all_allocations = true;
  // Whether, in some run, the host's time of a kernel is only that of its launch; or of its work.
  bool has_launch_times = false;
  bool has_work_times = false;
  Readings displaced;        ///< The seconds in which other programs had the cores.
  Readings displaced_share;  ///< Each of its own run.
  ByPart<Readings> account;
  ByPart<Basis> basis;
};

/// Adds the runs' paths to `joint`, which both sides share.
Side side_of(const std::vector<Program>& runs, CallTree& joint);

/// How the sides differ in other things than their figures.
std::vector<std::string> other_differences(const std::vector<Program>& before,
                                           const std::vector<Program>& after);

}  // namespace kp
