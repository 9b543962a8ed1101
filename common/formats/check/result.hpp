// What the view checker found in one process: the `.kp_check` file. See docs/file-formats.md.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/profile/profile.hpp"

namespace kp::check {

inline constexpr std::string_view kResultSuffix = ".kp_check";
inline constexpr std::size_t kLargestResult = 4U << 20U;

/// Both ends count. Launches are the program's own kernels, numbered from 1 in each process.
struct Launches {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
};

struct Fault {
  /// Such as `nan` or `out-of-bounds`; docs/file-formats.md lists them.
  std::string check;
  std::string culprit;  ///< The name of a kernel, copy or call; empty if it is none, or unknown.
  std::string view;
  std::optional<std::uint64_t> index;
  std::uint64_t launch = 0;  ///< The latest at the time.
  double time = 0;           ///< Unix time.
  std::string text;
  std::vector<std::string> details;
  /// The culprit is among these, which were not checked one by one.
  std::optional<Launches> suspects;
};

/// How far the search for races came.
struct RaceCoverage {
  std::uint64_t checked() const;
  void add(const RaceCoverage& other);
  std::vector<std::string> sentences() const;

  // The words end a sentence after "since".
  std::uint64_t kernels = 0;
  std::map<std::string, std::uint64_t> unchecked;
  std::string obstacle;  ///< Empty unless there can be no verdict.
  std::string advice;    ///< A sentence on how to have more checked, if there is a way.
};

struct Result {
  Identity identity;
  int rank = 0;
  int rank_count = 1;
  double started = 0;
  std::string host;
  int pid = 0;
  int parent = 0;
  bool has_ended = false;  ///< Until then, the counts are those at the latest fault.
  bool was_cut = false;    ///< The process is known to be gone without having ended.
  std::uint64_t launches = 0;
  std::uint64_t checked_launches = 0;
  std::uint64_t compared_launches = 0;
  std::uint64_t checked_views = 0;
  std::uint64_t scanned_bytes = 0;
  std::uint64_t graph_runs = 0;
  std::uint64_t dual_views = 0;       ///< Those with two allocations.
  std::optional<RaceCoverage> races;  ///< Only if they were asked for.
  bool uses_cuda = false;
  /// A View that may hold integers was filled, and Kokkos did not initialise it.
  bool has_filled_integers = false;
  std::vector<std::string> sought;  ///< Kinds of fault.
  std::vector<std::string> not_sought;
  std::vector<std::string> remarks;  ///< What was seen, and is no fault by itself.
  /// How many blocks were left out, by words that follow the number.
  std::map<std::string, std::uint64_t> skipped;
  std::vector<std::string> notes;     ///< What else could not be seen.
  std::vector<std::string> problems;  ///< What the user asked for and did not get.
  std::vector<Fault> faults;          ///< Earliest first.
};

std::string to_json(const Result& result);
/// Throws std::runtime_error with the cause.
Result result_from_json(std::string_view text);

}  // namespace kp::check
