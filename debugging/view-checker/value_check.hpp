// The first NaN, the first infinity, and reads of unwritten elements.
#pragma once

#include <algorithm>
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
  void note_filled(const View& view) {
    constexpr std::size_t kMostLabels = 3;
    std::vector<std::string>& labels = labels_[view.mark.id()];
    const std::string label = view.label.empty() ? "(no label)" : in_quotes(view.label);
    if (labels.size() < kMostLabels && std::count(labels.begin(), labels.end(), label) == 0)
      labels.push_back(label);
  }

  /// `scanned` have just been.
  void judge(const ViewList& scanned, const Look& look) {
    const std::vector<Found> all = sightings_in(scanned, look);
    if (all.empty()) return;
    for (const Signs sign : {kUsedMark, kMovedMark, kInfinity, kNan}) {
      std::vector<Found> found;
      std::copy_if(all.begin(), all.end(), std::back_inserter(found),
                   [&](const Found& it) { return it.sighting.sign == sign; });
      if (found.empty()) continue;
      if (sign == kUsedMark || sign == kMovedMark) {
        report_mark(found, look);
      } else {
        report_value(found, look);
      }
    }
    for (const Found& it : all) {
      if (it.sighting.sign == kUsedMark) it.view->ignored = kAllSigns;
    }
  }

  /// Messages may reach Views by ways that we do not see.
  bool has_unseen_messages = false;

 private:
  static constexpr Signs kAllSigns = ~Signs{0};

  static std::uint64_t length_of(const View& view) {
    return view.scan.span.words * (view.scan.element == Element::float32 ? 2 : 1);
  }

  static std::string place_of(const View& view, const Sighting& sighting) {
    const unsigned bytes = view.header->type.bytes;
    return formatted(
        "{}, at {} {}{}", view.title(), bytes != 0 ? "index" : "byte",
        sighting.byte / std::max(bytes, 1U),
        sighting.count > 1 ? formatted(" and {} more", sighting.count - 1) : std::string());
  }

  struct Found {
    View* view;
    Sighting sighting;
  };

  std::vector<Found> sightings_in(const ViewList& scanned, const Look& look) {
    std::vector<Found> found;
    for (View* view : scanned) {
      const Scan& scan = view->scan;
      if (scan.rules == nullptr) continue;
      view->leftovers &= scan.signs;
      Signs signs = scan.signs & ~view->ignored & ~view->leftovers;
      const bool has_more_marks = scan.moved_marks > view->moved_marks;
      view->moved_marks = scan.moved_marks;
      if (!has_more_marks || !look.is_exact || look.launch == 0) signs &= ~kMovedMark;
      // A NaN spreads, so a View that has one says no more.
      if ((signs & reported_ & kNan) != 0 && (signs & kUsedMark) == 0) view->ignored = kAllSigns;
      signs &= ~reported_ & ~view->ignored;

      for (const Signs sign : {kUsedMark, kMovedMark, kNan, kInfinity, kMaybeFloat}) {
        if ((signs & sign) == 0) continue;
        const std::optional<Sighting> sighting = locate(views_.memory_of(*view), scan, sign);
        if (!sighting || (sighting->sign & (view->ignored | reported_)) != 0) {
          view->ignored |= sign;
        } else if (sign != kMovedMark || !is_whole_copy(*view, sighting->mark)) {
          found.push_back({view, *sighting});
        }
      }
    }
    return found;
  }

  // Then the kernel has only carried them along with the rest.
  bool is_whole_copy(View& view, Mark mark) {
    bool has_source = false;
    for (View* source : views_.checked()) {
      if (source == &view || source->mark.id() != mark.id()) continue;
      has_source = true;
      const std::uint64_t marks = views_.count_marks(*source);
      // An odd number of floats has one more after it, since Kokkos rounds sizes up.
      const std::uint64_t spare = source->scan.element == Element::float32 ? 1 : 0;
      if (marks > 0 && marks <= view.scan.moved_marks + spare &&
          length_of(*source) <= length_of(view) + spare) {
        return true;
      }
    }
    return !has_source;
  }

  Fault fault_for(const std::vector<Found>& found, const Look& look) const {
    const View& view = *found[0].view;
    const std::string code = view.home == Home::gpu ? "Code outside Kokkos" : "Host code";
    Fault fault =
        steps_.blame(look, view.awaits_message || has_unseen_messages ? code + " or MPI" : code);
    fault.view = view.label;
    if (const unsigned bytes = view.header->type.bytes; bytes != 0)
      fault.index = found[0].sighting.byte / bytes;
    ViewList others;
    for (std::size_t index = 1; index < found.size(); ++index) others.push_back(found[index].view);
    if (!others.empty()) fault.details.push_back("At the same time in: " + names_of(others));
    return fault;
  }

  void report_value(const std::vector<Found>& found, const Look& look) {
    const auto& [view, sighting] = found[0];
    const bool is_nan = sighting.sign == kNan;
    reported_ |= is_nan ? kNan | kInfinity : kInfinity;  // A later infinity may come from the NaN.
    Fault fault = fault_for(found, look);
    fault.check = is_nan ? "nan" : "infinity";
    append(fault.text, " put the first {} in {}.", is_nan ? "NaN" : "infinity",
           place_of(*view, sighting));
    if (sighting.is_gpu_float_nan) {
      ViewList unwritten;
      for (View* other : views_.checked()) {
        if (other->home != Home::host && views_.count_marks(*other) > 0) unwritten.push_back(other);
      }
      if (!unwritten.empty()) {
        fault.details.push_back(
            "A GPU's float arithmetic makes the same NaN of an unwritten element. Not wholly "
            "written: " +
            names_of(unwritten));
      }
    }
    log_.add(std::move(fault));
  }

  void report_mark(const std::vector<Found>& found, const Look& look) {
    for (const Found& first : found) {
      const Mark mark = first.sighting.mark;
      if (std::count(reported_marks_.begin(), reported_marks_.end(), mark.id()) != 0) continue;
      reported_marks_.push_back(mark.id());
      std::vector<Found> alike;
      std::copy_if(found.begin(), found.end(), std::back_inserter(alike),
                   [&](const Found& it) { return it.sighting.mark.id() == mark.id(); });
      Fault fault = fault_for(alike, look);
      fault.check = "unwritten";
      append(fault.text, " read elements of {} that were never written, and {} {}.", owner_of(mark),
             first.sighting.sign == kUsedMark ? "the result is in" : "put them in",
             place_of(*first.view, first.sighting));
      if (log_.has_room_for(fault.check)) log_.add(std::move(fault));
    }
  }

  std::string owner_of(Mark mark) const {
    const auto found = labels_.find(mark.id());
    return found != labels_.end() ? "View " + joined(found->second, " or ")
                                  : "a View of another process";
  }

  Views& views_;
  const Steps& steps_;
  FaultLog& log_;
  std::map<std::uint16_t, std::vector<std::string>> labels_;  // By their marks.
  std::vector<std::uint16_t> reported_marks_;
  Signs reported_ = 0;
};

}  // namespace kp::check
