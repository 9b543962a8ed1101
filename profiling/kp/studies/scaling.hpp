// How one program's time goes with the size of its run. docs/kp-scale.md explains the figures.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "figures/account.hpp"
#include "figures/sources.hpp"
#include "inputs/program.hpp"

namespace kp {

struct RunSize {
  int ranks = 1;
  int threads = 1;              ///< Of each rank.
  std::optional<int> gpus = 0;  ///< In all; unknown where ranks may or may not share a card.
  bool is_on_cores = true;      ///< Its kernels have a back end whose threads are known.

  bool has_gpus() const { return gpus != 0; }
  /// What the time should fall in proportion to.
  double workers() const {
    return std::max<double>(gpus.value_or(0), static_cast<double>(ranks) * threads);
  }
  /// Such as `4 ranks x 2 threads`.
  std::string text() const;
};

struct RunsOfASize {
  RunSize size;
  std::vector<const Program*> runs;  ///< The quickest first.

  /// The quicker of two middle ones, since noise only adds.
  const Profile& median() const { return *runs[(runs.size() - 1) / 2]->profile; }
};

RunSize run_size_of(const Profile& profile);
/// The time of the slowest rank.
double wall_time_of(const Profile& profile);

/// The smallest first. Adds to `notes` what was left out and what would mislead. Throws
/// std::runtime_error unless there are two sizes of one program.
std::vector<RunsOfASize> sort_by_size(const std::vector<Program>& runs, bool is_weak,
                                      std::vector<std::string>& notes);

/// Of the whole run or of a path, against the smallest size. Unknown where either lacks the path.
struct Gain {
  Amount time;  ///< On the slowest rank.
  Amount speed_up;
  Amount efficiency;
  /// The seconds beyond perfect scaling. A region's are without its inner regions, and without
  /// what a rank spends in MPI beyond the quickest.
  double loss = 0;
  double loss_in_mpi = 0;                       ///< Of a region's, the part in MPI's calls.
  std::map<std::string, Amount> measured = {};  ///< By the key of their Measure, per rank.
};

struct ScalePoint {
  RunSize size;
  std::size_t runs = 0;
  Gain whole;  ///< This and all that follows but the ranges are of the median run.
  std::pair<double, double> time_range;
  std::pair<double, double> efficiency_range;
  /// With `uneven_ends`, by which the slowest rank outlasts the mean, these add up to the loss.
  Account loss_by_part;
  double uneven_ends = 0;
  std::vector<Gain> places;  ///< As those of the Scaling.
};

/// A region, a kernel, or the top level.
struct ScalePlace {
  std::string path;
  Kind kind;
  SourceList sources;
  std::size_t region;  ///< The place round it.
};

struct Scaling {
  /// `runs` have profiles. Throws std::runtime_error if they show nothing about scaling.
  Scaling(const std::vector<Program>& runs, bool weak);

  std::string program;
  bool is_weak;
  std::vector<std::string> notes;
  std::vector<ScalePoint> points;  ///< The smallest first.
  std::vector<ScalePlace> places;
  std::map<std::string, Measure> measures;  ///< Those of any size.
  std::vector<std::size_t> worst_first;     ///< The places, by their loss at the largest size.
  std::optional<std::size_t> worst_region;  ///< None if the run scales well.
  std::string verdict;
};

}  // namespace kp
