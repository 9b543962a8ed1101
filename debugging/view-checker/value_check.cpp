#include "value_check.hpp"

#include <algorithm>

#include "arithmetic.hpp"

namespace kp::check {
namespace {

constexpr Signs kAllSigns = ~Signs{0};

std::uint64_t length_of(const View& view) {
  return view.scan.span.words * (view.scan.element == Element::float32 ? 2 : 1);
}

std::string place_of(const View& view, const Sighting& sighting) {
  const unsigned bytes = view.header->type.bytes;
  return formatted(
      "{}, at {} {}{}", view.title(), bytes != 0 ? "index" : "byte",
      sighting.byte / std::max(bytes, 1U),
      sighting.count > 1 ? formatted(" and {} more", sighting.count - 1) : std::string());
}

bool is_after(const Look& look, Kind kind) { return look.is_after && look.frame->kind() == kind; }

bool is_after_fill(const Look& look) {
  return is_after(look, Kind::copy) && look.frame->named->copy->type == CopyType::fill;
}

}  // namespace

void ValueCheck::judge(const ViewList& scanned, const Look& look, const Raised& raised) {
  const Moment moment{look, raised};
  const std::vector<Found> all = sightings_in(scanned, moment);
  for (const Signs sign : {kUsedMark, kMovedMark, kInfinity, kNan}) {
    std::vector<Found> found;
    std::copy_if(all.begin(), all.end(), std::back_inserter(found),
                 [&](const Found& it) { return it.sighting.sign == sign; });
    if (found.empty()) continue;
    if (sign == kUsedMark || sign == kMovedMark) {
      report_marks(found, moment);
    } else {
      report_value(found, moment);
    }
  }
  for (const Found& it : all) {
    if (it.sighting.sign == kUsedMark && !is_converted(it)) it.view->ignored = kAllSigns;
  }
}

bool ValueCheck::take_fill(const Frame& frame, View& view) const {
  const Element element = view.scan.element;
  const auto word = rounded_down(reinterpret_cast<std::uintptr_t>(frame.to), 8);
  if (frame.kind() != Kind::copy || frame.named->copy->type != CopyType::fill ||
      view.home != Home::host || !view.is_readable() || !is_floating(element) ||
      word < view.scan.span.start || word >= view.scan.span.end())
    return true;
  Scan scan{{word, 1}, element, rules_for(element, false)};
  scan_words(scan, 0, 1);
  if ((scan.signs & kInfinity) != 0) {
    if ((stored_ & kInfinity) == 0) return false;
    view.leftovers |= kInfinity;
  } else if ((scan.signs & kNan) != 0) {
    if (view.stored_by.empty()) return false;
    view.stored_nan = element == Element::float32 ? *static_cast<const std::uint32_t*>(frame.to)
                                                  : *pointer_to<std::uint64_t>(word);
  }
  return true;
}

std::vector<ValueCheck::Found> ValueCheck::sightings_in(const ViewList& scanned,
                                                        const Moment& moment) {
  std::vector<Found> found;
  for (View* view : scanned) {
    const Scan& scan = view->scan;
    if (scan.rules == nullptr) continue;
    view->leftovers &= scan.signs;
    Signs signs = scan.signs & ~view->ignored & ~view->leftovers;
    if (std::exchange(view->moved_marks, scan.moved_marks) >= scan.moved_marks)
      signs &= ~kMovedMark;
    // A NaN spreads, so a View that has one says no more.
    if ((signs & reported_ & kNan) != 0 && (signs & kUsedMark) == 0) view->ignored = kAllSigns;
    signs &= ~reported_ & ~view->ignored;

    if ((scan.signs & (kNan | kMaybeFloat)) == 0) view->stored_nan = 0;

    for (const Signs sign : {kUsedMark, kMovedMark, kNan, kInfinity, kMaybeFloat}) {
      if ((signs & sign) == 0) continue;
      if (const auto sighting = first_made(*view, sign, moment)) found.push_back({view, *sighting});
    }
  }
  return found;
}

/// Takes note of what was merely stored, and passes over it.
std::optional<Sighting> ValueCheck::first_made(View& view, Signs sign, const Moment& moment) {
  const auto search = [&] {
    return locate(views_.memory_of(view), view.scan, sign, view.stored_nan);
  };
  const bool has_stored_ones = view.stored_nan != 0 && (sign == kNan || sign == kMaybeFloat);
  const bool may_have_computed = view.home == Home::host && moment.raised.is_known
                                     ? moment.raised.signs != 0
                                     : moment.look.is_after;
  if (has_stored_ones && (view.has_only_stored_nans || !may_have_computed)) return std::nullopt;
  std::optional<Sighting> sighting = search();
  if (sighting ? (sighting->sign & (view.ignored | reported_)) != 0 : !has_stored_ones) {
    view.ignored |= sign;
    return std::nullopt;
  }
  if (!sighting || !was_stored({&view, *sighting}, moment)) return sighting;
  accept({&view, *sighting}, moment);
  if (sighting->sign == kInfinity) {
    view.leftovers |= sign;
    return std::nullopt;
  }
  sighting = search();  // Behind the NaNs that were stored there may be one that was made.
  return sighting && !was_stored({&view, *sighting}, moment) ? sighting : std::nullopt;
}

/// Whether the value was put there as a constant or by a copy, and not by arithmetic.
bool ValueCheck::was_stored(const Found& found, const Moment& moment) const {
  const auto& [view, sighting] = found;
  const Signs sign = sighting.sign;
  if (sign != kNan && sign != kInfinity) return false;
  if (is_after_fill(moment.look)) return true;
  const bool is_on_host = view->home == Home::host;
  const bool has_flags = is_on_host && moment.raised.is_known;
  const bool is_raised = is_on_host && (moment.raised.signs & sign) != 0;
  const bool is_received = is_after(moment.look, Kind::call) || view->awaited_messages > 0;
  if (sign == kNan) {
    if (has_flags && (moment.raised.ever & kNan) == 0 && !is_received && !has_unseen_messages)
      return true;
    // Comparing a NaN raises the flag too, so that says little in a program which stores them.
    return (sighting.bits == constant_nan(Element::float64) ||
            sighting.bits == constant_nan(Element::float32)) &&
           (!is_raised || (stored_ & kNan) != 0);
  }
  if (has_flags) return !is_raised;
  return is_after(moment.look, Kind::copy) || is_received || (stored_ & kInfinity) != 0 ||
         sighting.count + 1 >= std::max<std::uint64_t>(length_of(*view), 3);
}

/// For a value that was stored.
void ValueCheck::accept(const Found& found, const Moment& moment) {
  View& view = *found.view;
  const Sighting& sighting = found.sighting;
  const bool is_nan = sighting.sign == kNan;
  const bool is_first = (std::exchange(stored_, stored_ | sighting.sign) & sighting.sign) == 0;
  if (is_nan) view.stored_nan = sighting.bits;
  // Each fill is looked at, but a kernel or the host may store the next infinity unseen.
  if (!is_nan && !is_after_fill(moment.look)) view.ignored |= kInfinity;
  if (!is_first && (!is_nan || !view.stored_by.empty())) return;
  const std::string story = formatted("{} put {} in {}", fault_for(found, moment).text,
                                      !is_nan    ? "an infinity"
                                      : is_first ? "the first NaN"
                                                 : "a NaN",
                                      place_of(view, sighting));
  if (is_nan) view.stored_by = story + '.';
  if (!is_first) return;
  log_.add_remark(formatted(
      "{}, without arithmetic, which is no fault.{}", story,
      is_nan && stored_nans_.can_follow(view) ? "" : " Where it goes from there is not followed."));
}

/// A cast between float and double quiets a mark just as arithmetic does.
bool ValueCheck::is_converted(const Found& found) {
  const MarkOrigins::Origin& origin = origins_.of(found.sighting.mark);
  if (origin.kind != MarkOrigins::Kind::unwritten) return false;
  return found.view->scan.element == Element::float32
             ? !origin.is_of_floats && !origin.views.empty()
             : low_half(found.sighting.bits) == low_half(found.sighting.mark.as_widened());
}

// Then the kernel has only carried them along with the rest.
bool ValueCheck::is_whole_copy(View& view, Mark mark) {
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

Fault ValueCheck::fault_for(const Found& found, const Moment& moment) const {
  const View& view = *found.view;
  std::string code = view.home == Home::gpu ? "Code outside Kokkos" : "Host code";
  if (view.awaited_messages > 0 || has_unseen_messages) code += " or MPI";
  // A flag dates the arithmetic, however long ago the View was last scanned.
  const Signs flag = found.sighting.sign == kUsedMark ? kNan : found.sighting.sign;
  Fault fault = (moment.raised.just_now & flag) != 0 ? steps_.blame(moment.look, code)
                                                     : steps_.blame(moment.look, code, view.seen);
  fault.view = view.label;
  if (const unsigned bytes = view.header->type.bytes; bytes != 0)
    fault.index = found.sighting.byte / bytes;
  return fault;
}

void ValueCheck::report(Fault fault, const std::vector<Found>& found) {
  ViewList others;
  for (std::size_t index = 1; index < found.size(); ++index) others.push_back(found[index].view);
  if (!others.empty()) fault.details.push_back("At the same time in: " + names_of(others));
  if (fault.index.value_or(0) != 0)
    fault.details.push_back(index_explained(fault.index.value_or(0), found[0].sighting.byte));
  log_.add(std::move(fault));
}

void ValueCheck::report_value(const std::vector<Found>& found, const Moment& moment) {
  const auto& [view, sighting] = found[0];
  const bool is_nan = sighting.sign == kNan;
  reported_ |= is_nan ? kNan | kInfinity : kInfinity;  // A later infinity may come from the NaN.
  Fault fault = fault_for(found[0], moment);
  fault.check = is_nan ? "nan" : "infinity";
  append(fault.text, " put the first {} in {}.", is_nan ? "NaN" : "infinity",
         place_of(*view, sighting));
  if (sighting.is_gpu_float_nan) {
    ViewList marked;
    for (View* other : views_.checked()) {
      if (other->home != Home::host && views_.count_marks(*other) > 0) marked.push_back(other);
    }
    if (!marked.empty()) {
      fault.details.push_back(
          "A GPU's float arithmetic makes the same NaN of an unwritten element. Not wholly "
          "written: " +
          names_of(marked));
    }
  }
  report(std::move(fault), found);
}

/// Adds to a fault whose text names the culprit. False if the mark has been reported before.
bool ValueCheck::describe_use(Fault& fault, Mark mark, const std::string& outcome) {
  MarkOrigins::Origin& origin = origins_.of(mark);
  const bool is_stored = origin.kind == MarkOrigins::Kind::stored_nan;
  fault.check = origin.is_outside() ? "out-of-bounds" : is_stored ? "nan" : "unwritten";
  if (std::exchange(origin.is_reported, true) || !log_.has_room_for(fault.check)) return false;
  append(fault.text, " {} {}, and {}.", is_stored ? "computed with" : "read", origin.object(),
         outcome);
  if (is_stored && !origin.story.empty()) fault.details.push_back(origin.story);
  if (origin.is_outside()) {
    fault.view = origin.views[0].first;
    fault.index.reset();
    fault.details.emplace_back("Only the value gave the read away, so its distance is not known.");
  }
  return true;
}

void ValueCheck::report_marks(const std::vector<Found>& found, const Moment& moment) {
  for (const Found& first : found) {
    const Mark mark = first.sighting.mark;
    const MarkOrigins::Origin& origin = origins_.of(mark);
    const bool is_cast = first.sighting.sign == kUsedMark && is_converted(first);
    const bool is_used = first.sighting.sign == kUsedMark && !is_cast;
    if (!is_used) first.view->ignored |= first.sighting.sign;  // Finding them again would be slow.
    if (origin.is_reported) continue;
    if (!is_used && !origin.is_outside()) {
      if (origin.kind == MarkOrigins::Kind::unwritten && moment.look.launch != 0 &&
          moment.look.is_after && log_.has_room_for_remark() &&
          remarked_marks_.insert(mark.id()).second &&
          (is_cast || !is_whole_copy(*first.view, mark))) {
        log_.add_remark(formatted("{} {} {} to {}. {}", fault_for(first, moment).text,
                                  is_cast ? "converted" : "copied", origin.object(),
                                  place_of(*first.view, first.sighting),
                                  is_cast ? "Whether it computed with them too cannot be told."
                                          : "That is a fault only if arithmetic uses them."));
      }
      continue;
    }
    std::vector<Found> alike;
    std::copy_if(found.begin(), found.end(), std::back_inserter(alike),
                 [&](const Found& it) { return it.sighting.mark.id() == mark.id(); });
    Fault fault = fault_for(first, moment);
    const std::string place = place_of(*first.view, first.sighting);
    if (describe_use(fault, mark, (is_used ? "the result is in " : "put the value in ") + place))
      report(std::move(fault), alike);
  }
}

void ValueCheck::judge_result(const ReductionResult::Nan& nan, const Look& look) {
  if (nan.mark ? origins_.of(*nan.mark).is_reported || origins_.of(*nan.mark).views.empty()
               : (reported_ & kNan) != 0)
    return;
  Fault fault = steps_.blame(look, "Host code");
  if (nan.mark) {
    if (!describe_use(fault, *nan.mark, "the result is what it returns")) return;
  } else {
    reported_ |= kNan | kInfinity;
    fault.check = "nan";
    fault.text += " made the first NaN, in the result that it returns.";
  }
  log_.add(std::move(fault));
}

}  // namespace kp::check
