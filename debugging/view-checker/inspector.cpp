#include "inspector.hpp"

#include "arithmetic.hpp"

namespace kp::check {
namespace {

/// Reading a View costs about as much as reading this many more bytes.
constexpr std::uint64_t kBytesForEachView = 1024;

#ifdef __x86_64__
constexpr bool kMayMarkHost = true;
#else
constexpr bool kMayMarkHost = false;  // There `fmin` is one instruction, which a mark would spoil.
#endif

/// The hashes for a record are taken in the same pass that finds the marks.
bool may_mark(const Run& run) {
  return run.settings.flag(kFill) && run.settings.text(kRecord).empty() &&
         run.settings.text(kAgainst).empty();
}

ViewList beyond_host(const ViewList& views) {
  ViewList chosen;
  std::copy_if(views.begin(), views.end(), std::back_inserter(chosen),
               [](const View* view) { return view->home != Home::host; });
  return chosen;
}

}  // namespace

Inspector::Inspector(const Run& run, Views& views, Traps& traps, Steps& steps, FaultLog& log,
                     bool is_exhaustive)
    : comparison(run, views, steps, log),
      views_(views),
      traps_(traps),
      steps_(steps),
      is_exhaustive_(is_exhaustive),
      has_red_zones_(run.settings.flag(kGuards)),
      rims_(views, origins_, log),
      stored_nans_(views, origins_, may_mark(run) && kMayMarkHost && traps.is_preloaded(),
                   may_mark(run)),
      values(views, origins_, steps, log, stored_nans_),
      strays(run, views, origins_, steps, log) {}

void Inspector::add(View& view) {
  if (view.is_filled) origins_.add(MarkOrigins::Kind::unwritten, view);
  if (view.home == Home::host && !view.is_guarded() && !view.came_late)
    traps_.learn_from(view.block, view.bytes);
}

void Inspector::update_views(const Thread* thread) {
  if (traps_.has_protections()) {
    for (const auto& [start, end] : traps_.take_protections()) views_.note_protection(start, end);
  }
  if (!views_.has_new_blocks()) return;
  for (View* view : views_.verify_new_blocks(thread)) {
    comparison.enrol(*view);
    if (view->scan.element == Element::float32) origins_.of(view->mark).is_of_floats = true;
    if (view->is_readable() && (view->home == Home::host ? !traps_.stands_back() : has_red_zones_))
      rims_.add(*view, damage_);
  }
}

void Inspector::remove(View& view, bool is_late) {
  if (!is_late) strays.note_free(view);
  comparison.drop(view);
  damage_.erase(std::remove_if(damage_.begin(), damage_.end(),
                               [&](const Rims::Damage& it) { return it.view == &view; }),
                damage_.end());
  views_.remove(view);
}

void Inspector::judge_trapped(const Look& look) {
  if (traps_.has_news() || !damage_.empty())
    strays.judge(traps_.take_news(), std::exchange(damage_, {}), look);
}

Signs Inspector::take_flags(const Look& look) {
  const bool has_team =
      steps_.graph().path != nullptr || (look.frame != nullptr && is_looking_at_all(*look.frame) &&
                                         look.frame->device.back_end_name() == "OpenMP");
  std::atomic<Signs> flags{0};
  views_.team.on_each_thread(has_team, [&] {
    if (const Signs own = take_raised_flags(); own != 0) flags |= own;
  });
  return flags;
}

bool Inspector::scans_host(const Request& request, const Look& look, Signs flags) {
  // A comparison with a NaN raises a flag too, and so may a result that is thrown away.
  constexpr std::uint64_t kSureRaises = 4;
  constexpr int kWaryLooks = 8;
  constexpr int kShareIfLikely = 20;
  constexpr int kShare = 5;
  AtPath& here = paths_[look.frame != nullptr ? look.frame->path : nullptr][look.is_after ? 1 : 0];
  const bool is_first = here.looks++ == 0;
  const bool is_wary = wary_looks_ > 0;
  if (is_wary && request.views == nullptr && --wary_looks_ == 0) wary_of_ = 0;
  if (flags != 0 && ++here.raises <= kSureRaises) {
    if (!look.is_after || look.frame->kind() != Kind::parallel_for) {
      wary_looks_ = kWaryLooks;
      wary_of_ |= flags & kInfinity;
    }
    return true;
  }
  const bool is_new_fill = look.is_after && request.views != nullptr && !request.views->empty() &&
                           !values.take_fill(*look.frame, *request.views->front());
  return request.must_scan || is_new_fill || is_exhaustive_ || has_unseen_threads_ || is_wary ||
         (look.launch != 0 && comparison.is_on()) ||
         for_scans_.allows(is_first || flags != 0 ? kShareIfLikely : kShare);
}

void Inspector::check_rims(const ViewList& views, const Look& look, bool must) {
  constexpr int kShare = 10;
  // What has a look before it gets one after it, so that a write can be pinned on it.
  must = must || is_exhaustive_ || traps_.has_news() || (look.is_exact && has_checked_rims_);
  has_checked_rims_ = must || for_rims_.allows(kShare);
  // On a GPU nothing else would name the kernel.
  if (!has_checked_rims_ && !(look.is_after && views_.has_any_beyond_host())) return;
  const Nanoseconds began = now();
  const ViewList some = has_checked_rims_ ? ViewList{} : beyond_host(views);
  const ViewList& chosen = has_checked_rims_ ? views : some;
  views_.check_records(chosen);
  const std::uint64_t bytes = rims_.check(chosen, steps_.seen_now(look), damage_);
  if (has_checked_rims_)
    for_rims_.charge_beyond_free(bytes + kBytesForEachView * views.size(), now() - began);
}

ViewList Inspector::look_at(const Request& request, const Look& look) {
  steps_.begin_look(look);
  const Signs flags = take_flags(look) | std::exchange(kept_flags_, 0);
  ever_raised_ |= flags;
  has_seen_invalid_ = (flags & kNan) != 0;
  const Signs earlier = std::exchange(unscanned_flags_, unscanned_flags_ | flags);
  const ViewList& asked = request.views != nullptr ? *request.views : views_.checked();
  check_rims(asked, look, look.frame == nullptr);
  judge_trapped(look);

  const bool with_host = scans_host(request, look, flags) || stored_nans_.are_marked();
  if (!with_host && !views_.has_any_beyond_host()) return {};
  const Nanoseconds began = now();
  const bool is_at_all =
      with_host && (request.views == nullptr || flags != 0 || stored_nans_.are_marked());
  const ViewList some = with_host ? ViewList{} : beyond_host(asked);
  const ViewList& chosen = is_at_all ? views_.checked() : with_host ? asked : some;
  views_.check_records(chosen);
  const bool is_launch = look.launch != 0;
  ViewList scanned =
      views_.scan(chosen, {is_launch && comparison.is_on(), request.hashes_beyond_host});
  if (stored_nans_.are_marked()) stored_nans_.restore(scanned);
  values.judge(scanned, look,
               {unscanned_flags_ | wary_of_ | (has_unseen_threads_ ? kUnseenFlags : 0),
                !has_unseen_threads_, flags & ~earlier, ever_raised_});
  if (is_at_all) unscanned_flags_ = 0;
  std::uint64_t bytes = kBytesForEachView * chosen.size();
  for (View* view : scanned) {
    view->seen = steps_.seen_now(look);
    bytes += view->bytes;
  }
  if (is_launch && !look.is_after) stored_nans_.mark(scanned, look.frame->device.is_asynchronous());
  if (with_host) for_scans_.charge(bytes, now() - began);
  if (is_launch) comparison.take(scanned, look);
  if (request.result != nullptr &&
      ((flags & kNan) != 0 || has_unseen_threads_ || look.frame->device.is_asynchronous())) {
    if (const auto nan = request.result->find_nan()) values.judge_result(*nan, look);
  }
  return scanned;
}

}  // namespace kp::check
