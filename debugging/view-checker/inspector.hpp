// One look at the Views: chooses which are worth reading, and hands what it finds to the checks.
//
// Protecting pages would also tell what has changed, but makes system calls and MPI's transfers
// fail.
#pragma once

#include <array>
#include <unordered_map>

#include "budget.hpp"
#include "comparison.hpp"
#include "stray_check.hpp"
#include "value_check.hpp"

namespace kp::check {

/// The host's Views are scanned when arithmetic has raised a flag, since only then can they hold a
/// new fault. They are also scanned as time allows, for what is stored or copied there. A GPU has
/// no such flags, so its Views are scanned at every look.
class Inspector {
 public:
  /// With `is_exhaustive`, no scan is left out to save time.
  Inspector(const Run& run, Views& views, Traps& traps, Steps& steps, FaultLog& log,
            bool is_exhaustive);

  void add(View& view);
  /// Takes in the blocks that have got their headers, and the pages that the program has protected.
  void update_views(const Thread* thread);
  /// In the event of its free, after the last look.
  void remove(View& view, bool is_late);

  struct Request {
    const ViewList* views = nullptr;  ///< Null for all.
    bool must_scan = false;
    bool hashes_beyond_host = false;
    const ReductionResult* result = nullptr;
  };
  /// Returns the Views that were scanned.
  ViewList look_at(const Request& request, const Look& look);
  /// Whether the latest look found that an invalid operation had been done.
  bool has_seen_invalid() const { return has_seen_invalid_; }
  /// For an event at which the Views are not looked at.
  void judge_trapped(const Look& look);

  /// For a kernel that ends while another runs, so that its thread's flags count at the next look.
  void keep_flags(const Look& look) { kept_flags_ |= take_flags(look); }
  /// The threads of this back end keep their flags to themselves.
  void note_unseen_threads() { has_unseen_threads_ = true; }

  Comparison comparison;

 private:
  struct AtPath {
    std::uint64_t looks = 0;
    std::uint64_t raises = 0;
  };

  Signs take_flags(const Look& look);
  bool scans_host(const Request& request, const Look& look, Signs flags);
  void check_rims(const ViewList& views, const Look& look, bool must);

  Views& views_;
  Traps& traps_;
  Steps& steps_;
  const bool is_exhaustive_;
  const bool has_red_zones_;
  MarkOrigins origins_;
  Rims rims_;
  StoredNans stored_nans_;
  std::vector<Rims::Damage> damage_;

  Budget for_scans_{512U << 20U};  // In bytes.
  Budget for_rims_{128U << 20U};
  std::unordered_map<const Path*, std::array<AtPath, 2>> paths_;  // Before and after.
  bool has_unseen_threads_ = false;
  bool has_checked_rims_ = false;  // Those of the host, at the latest look.
  bool has_seen_invalid_ = false;
  Signs ever_raised_ = 0;
  Signs kept_flags_ = 0;
  Signs unscanned_flags_ = 0;
  /// A flag that no View explains may be for a scalar, which the next kernels spread.
  int wary_looks_ = 0;
  Signs wary_of_ = 0;

 public:
  ValueCheck values;
  StrayCheck strays;
};

}  // namespace kp::check
