// The first NaN or infinity that arithmetic makes, and arithmetic on marks.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "locate.hpp"
#include "mark_origins.hpp"
#include "reduction_result.hpp"
#include "stored_nans.hpp"

namespace kp::check {

/// What the host's arithmetic may have made since the Views were last scanned.
struct Raised {
  Signs signs = 0;
  /// The flags were read, and not merely assumed.
  bool is_known = true;
  /// Those that were raised since the look before, and no earlier.
  Signs just_now = 0;
  /// Those that have been raised at any time.
  Signs ever = 0;
};

class ValueCheck {
 public:
  ValueCheck(Views& views, MarkOrigins& origins, const Steps& steps, FaultLog& log,
             const StoredNans& stored_nans)
      : views_(views), origins_(origins), steps_(steps), log_(log), stored_nans_(stored_nans) {}

  /// `scanned` have just been.
  void judge(const ViewList& scanned, const Look& look, const Raised& raised);
  /// For a frame that has just ended. What a `deep_copy` fills a View with must be known before any
  /// flag rises, so this is false if that takes a scan.
  bool take_fill(const Frame& frame, View& view) const;
  /// After `judge`, for the reduction that has just ended.
  void judge_result(const ReductionResult::Nan& nan, const Look& look);

  /// Messages may reach Views by ways that we do not see.
  bool has_unseen_messages = false;

 private:
  struct Found {
    View* view;
    Sighting sighting;
  };
  /// What one call of `judge` is given.
  struct Moment {
    const Look& look;
    const Raised& raised;
  };

  std::vector<Found> sightings_in(const ViewList& scanned, const Moment& moment);
  std::optional<Sighting> first_made(View& view, Signs sign, const Moment& moment);
  bool was_stored(const Found& found, const Moment& moment) const;
  void accept(const Found& found, const Moment& moment);
  bool is_converted(const Found& found);
  bool is_whole_copy(View& view, Mark mark);
  Fault fault_for(const Found& found, const Moment& moment) const;
  void report(Fault fault, const std::vector<Found>& found);
  void report_value(const std::vector<Found>& found, const Moment& moment);
  void report_marks(const std::vector<Found>& found, const Moment& moment);
  bool describe_use(Fault& fault, Mark mark, const std::string& outcome);

  Views& views_;
  MarkOrigins& origins_;
  const Steps& steps_;
  FaultLog& log_;
  const StoredNans& stored_nans_;
  Signs reported_ = 0;
  Signs stored_ = 0;  // What the program has been seen to store on purpose.
  std::set<std::uint16_t> remarked_marks_;
};

}  // namespace kp::check
