// The first NaN, the first infinity, and reads of unwritten elements.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "locate.hpp"
#include "views.hpp"

namespace kp::check {

class ValueCheck {
 public:
  ValueCheck(Views& views, const Steps& steps, FaultLog& log)
      : views_(views), steps_(steps), log_(log) {}

  /// So that its mark can be named after the View is gone.
  void note_filled(const View& view);
  /// `scanned` have just been.
  void judge(const ViewList& scanned, const Look& look);

  /// Messages may reach Views by ways that we do not see.
  bool has_unseen_messages = false;

 private:
  struct Found {
    View* view;
    Sighting sighting;
  };

  std::vector<Found> sightings_in(const ViewList& scanned, const Look& look);
  bool is_whole_copy(View& view, Mark mark);
  Fault fault_for(const std::vector<Found>& found, const Look& look) const;
  void report_value(const std::vector<Found>& found, const Look& look);
  void report_mark(const std::vector<Found>& found, const Look& look);
  std::string owner_of(Mark mark) const;

  Views& views_;
  const Steps& steps_;
  FaultLog& log_;
  std::map<std::uint16_t, std::vector<std::string>> labels_;  // By their marks.
  std::vector<std::uint16_t> reported_marks_;
  Signs reported_ = 0;
};

}  // namespace kp::check
