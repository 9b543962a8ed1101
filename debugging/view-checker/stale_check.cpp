#include "stale_check.hpp"

#include <algorithm>

#include "runtime/kokkos/names.hpp"
#include "support/source/resolver.hpp"
#include "support/source/source_places.hpp"

namespace kp::check {
namespace {

constexpr int kShare = 15;
/// Raising and lowering a shield takes as long as hashing so many bytes.
constexpr std::uint64_t kBytesOfShield = 64U << 10U;

const char* name_of(const DualView& dual, const Side& side) {
  return &side == dual.sides.data() ? "device" : "host";
}

std::string title_of(const DualView& dual) {
  const View& older =
      *dual.sides[dual.sides[0].view->serial < dual.sides[1].view->serial ? 0 : 1].view;
  return "DualView " + older.name();
}

bool is_unmarked(const Side& side) { return side.change && side.modify.path == nullptr; }

/// Nothing is lost with a value that was only to clear the side.
bool holds_work(const Side& side) {
  const Path* writer = side.change ? side.change->writer.path : nullptr;
  return side.change &&
         (writer == nullptr || writer->copy == nullptr || writer->copy->type != CopyType::fill);
}

/// Such as `sync_host_impl<>` or `sync<Kokkos::HostSpace>`.
bool is_sync_to_host(std::string_view function) {
  if (starts_with(function, "sync_host")) return true;
  const bool is_sync = starts_with(function, "sync<") || starts_with(function, "sync_impl<");
  const std::string_view space = function.substr(0, function.find_first_of(",>"));
  return is_sync && (ends_with(space, "::HostSpace") || ends_with(space, "::Serial") ||
                     ends_with(space, "::OpenMP") || ends_with(space, "::Threads"));
}

}  // namespace

View* StaleCheck::view_at(const void* address) {
  return views_.holding(reinterpret_cast<std::uintptr_t>(address));
}

void StaleCheck::add(View& view, const Thread& thread) {
  if (is_on_) duals_.add(view, thread);
}

void StaleCheck::remove(const View& view) {
  if (DualView* dual = duals_.of(&view)) judge_end(*dual);
  duals_.remove(view);
}

void StaleCheck::lower_shields() {
  if (!shields_.is_any_raised()) return;
  for (const auto& [block, access] : shields_.remove()) {
    const View* view = views_.at_block(pointer_to(block));
    if (view == nullptr) continue;
    if (DualView* dual = duals_.of(view);
        dual != nullptr && step_.path != nullptr && access.access == Trapped::Access::read) {
      const std::string place = steps_.place_of_calls(access.calls.addresses());
      judge_use(*dual, dual->side_in(*view), step_, "read", place.empty() ? "" : "At: " + place);
    }
    for (DualView* dual : duals_.all()) {
      if (duals_.flags_of(*dual) == view) judge_flags_read(*dual, access);
    }
  }
}

// A sync that has nothing to do sends no event. But it reads the DualView's flags.
void StaleCheck::raise_shields() {
  const bool is_in_kernel = step_.path != nullptr;
  if (!follows_any() || (is_in_kernel ? !has_hashed_host_ || !is_on_host_ || step_.launch == 0
                                      : !budget_.allows(kShare)))
    return;
  const Nanoseconds began = now();
  for (DualView* dual : duals_.all()) {
    const View* flags = is_in_kernel ? nullptr : duals_.flags_of(*dual);
    if (flags != nullptr && is_unmarked(dual->sides[0]) && dual->is_stale(dual->sides[1]))
      shields_.raise(*flags);
    for (const Side& side : dual->sides) {
      if (is_in_kernel && dual->is_stale(side) && side.view->awaited_messages == 0)
        shields_.raise(*side.view);
    }
  }
  budget_.charge(kBytesOfShield, 2 * (now() - began));
}

std::vector<Side*> StaleCheck::sides_on_host() {
  std::vector<Side*> sides;
  for (DualView* dual : duals_.all()) {
    for (Side& side : dual->sides) {
      if (side.view->home != Home::gpu || !side.hash) sides.push_back(&side);
    }
  }
  return sides;
}

void StaleCheck::begin_step(const Frame& frame, std::uint64_t launch) {
  if (!is_on_) return;
  step_ = {frame.thread, frame.path, launch};
  is_on_host_ = is_kernel(frame.kind()) && !frame.device.is_asynchronous();
  has_hashed_host_ = follows_any() && (is_looking_at_all(frame) || frame.kind() == Kind::copy) &&
                     budget_.allows(kShare);
  if (has_hashed_host_) {
    const Nanoseconds began = now();
    const std::vector<Side*> sides = sides_on_host();
    duals_.refresh(sides, step_, false);
    std::uint64_t bytes = 0;
    for (const Side* side : sides) bytes += side->view->bytes + 1024;
    budget_.charge(bytes, (now() - began) * (is_on_host_ ? 2 : 1));
  }
  if (frame.kind() == Kind::copy) begin_copy(frame);
}

void StaleCheck::begin_copy(const Frame& frame) {
  const View* to = view_at(frame.to);
  const View* from = view_at(frame.from);
  copy_ = {to != nullptr ? to->block : 0, from != nullptr ? from->block : 0, {}};
  DualView* dual = duals_.of(to);
  if (dual == nullptr) return;
  Side& target = dual->side_in(*to);
  if (dual->other(target).view != from) return duals_.refresh({&target}, step_, false);
  duals_.refresh({&target, &dual->other(target)}, step_, false);
  if (!holds_work(target) || !is_unmarked(target)) return;
  copy_.loss = fault_about(*dual, target);
  copy_.loss->text = formatted(
      "A sync of {} overwrote its {} side, which had changed with no modify_{}(), so that change "
      "is lost.",
      title_of(*dual), name_of(*dual, target), name_of(*dual, target));
  copy_.loss->details.push_back(story_of(*dual, dual->other(target)));
}

void StaleCheck::end_copy(const Frame& frame) {
  const View* to = view_at(frame.to);
  if (DualView* dual = duals_.of(to)) {
    Side& target = dual->side_in(*to);
    duals_.refresh({&target}, step_, true);
    // Even a part of it: the program then keeps the two in step by itself.
    if (dual->other(target).view == view_at(frame.from)) dual->forget_changes();
  }
  for (const View* view : {to, static_cast<const View*>(view_at(frame.from))}) {
    if (DualView* dual = duals_.of(view); dual != nullptr && !dual->is_certain) duals_.part(*dual);
  }
}

void StaleCheck::end_step(const Frame& frame, const View* newest,
                          const std::optional<Arguments>& arguments) {
  if (step_.path == nullptr || !follows_any()) return drop_step();
  if (frame.kind() == Kind::copy) {
    end_copy(frame);
  } else if (DualView* dual = duals_.of(newest)) {
    for (Side& side : dual->sides) side.hash.reset();
    duals_.refresh({&dual->sides[0], &dual->sides[1]}, {}, false);
  } else if (is_on_host_ && has_hashed_host_) {
    duals_.refresh(sides_on_host(), step_, true);
  } else if (!is_on_host_ && is_looking_at_all(frame)) {
    end_gpu_kernel(arguments);
  }
  drop_step();
}

void StaleCheck::end_gpu_kernel(const std::optional<Arguments>& arguments) {
  std::vector<Side*> sides;
  for (DualView* dual : duals_.all()) {
    for (Side& side : dual->sides) {
      const auto is_within = [&](std::uintptr_t word) {
        return word - side.view->block < kHeaderBytes + side.view->bytes;
      };
      if (side.view->home == Home::gpu &&
          (!arguments || std::any_of(arguments->words.begin(), arguments->words.end(), is_within)))
        sides.push_back(&side);
    }
  }
  duals_.refresh(sides, step_, true);
  if (step_.launch == 0) return;
  const bool is_told = arguments && arguments->are_all_used;
  bool has_stale_side = false;
  for (Side* side : sides) {
    DualView& dual = *duals_.of(side->view);
    if (!dual.is_stale(*side)) continue;
    has_stale_side = true;
    if (is_told) {
      judge_use(dual, *side, step_, "was launched on",
                "That side is among its arguments. This is harmless only if it never reads it.");
    }
  }
  untold_launches_ += has_stale_side && !is_told ? 1 : 0;
}

void StaleCheck::note_modify(const Frame& frame) {
  const View* view = view_at(frame.to);
  DualView* dual = is_on_ ? duals_.of(view) : nullptr;
  if (dual == nullptr) return;
  dual->is_certain = true;
  Side& side = dual->side_in(*view);
  Side& other = dual->other(side);
  side.modify = duals_.call_on(*frame.thread);
  if (other.modify.path == nullptr) return;
  duals_.refresh({&side, &other}, {}, false);
  if (holds_work(other) && duals_.may_have_both_marks()) {
    Fault fault = fault_about(*dual, other);
    fault.text = formatted(
        "Both sides of {} were modified with no sync between, so a sync loses the {} side's "
        "change.",
        title_of(*dual), name_of(*dual, other));
    fault.details.push_back(story_of(*dual, side));
    report(std::move(fault));
  }
  other.change.reset();
  other.modify = {};
}

void StaleCheck::note_sync(const Frame& frame) {
  View* to = view_at(frame.to);
  View* from = views_.at_block(pointer_to(copy_.from));
  const Copy copy = std::exchange(copy_, {});
  if (!is_on_ || to == nullptr || from == nullptr || to == from || to->block != copy.to) return;
  DualView* dual = duals_.of(to);
  if (dual == nullptr || dual != duals_.of(from)) {
    const bool is_to_device = frame.path->detail != 0;
    dual = &duals_.join(is_to_device ? *to : *from, is_to_device ? *from : *to, *frame.thread);
    dual->was_made_there = false;
    duals_.refresh({&dual->sides[0], &dual->sides[1]}, {}, false);
  }
  dual->is_certain = true;
  for (Side& side : dual->sides) side.modify = {};
  if (!copy.loss) return;
  Fault fault = *copy.loss;
  fault.details.push_back(formatted("The sync is{}.", place_of(duals_.call_on(*frame.thread))));
  report(std::move(fault));
}

void StaleCheck::judge_flags_read(DualView& dual, const Trapped& access) {
  if (run_.services.find<SourcePlaces>() == nullptr) return;
  const std::vector<std::uintptr_t> calls = access.calls.addresses();
  bool is_sync = false;
  // Without optimisation, each read of a flag is a call of its own.
  for (std::size_t depth = 0; depth < std::min<std::size_t>(calls.size(), 2); ++depth) {
    const auto [known, is_new] = syncs_to_host_.try_emplace(calls[depth]);
    for (const LibraryLine& line : is_new ? library_lines_at(calls[depth]) : LibraryLines())
      known->second = known->second || is_sync_to_host(line.function);
    is_sync = is_sync || known->second;
  }
  if (!is_sync) return;
  Fault fault = fault_about(dual, dual.sides[0]);
  if (!log_.is_news(fault.check, fault.culprit, fault.view)) return;
  fault.text = formatted(
      "A sync of {} to the host did nothing, since its device side had changed with no "
      "modify_device().",
      title_of(dual));
  fault.details.push_back(formatted("The sync is at {}.", steps_.place_of_calls(calls)));
  report(std::move(fault));
  dual.forget_changes();
}

void StaleCheck::judge_use(DualView& dual, const Side& side, const Step& kernel,
                           const std::string& verb, const std::string& detail) {
  const Side& newer = dual.other(side);
  Fault fault = steps_.fault_in(kernel);
  const Fault cause = fault_about(dual, newer);
  fault.check = cause.check;
  fault.view = cause.view;
  if (!detail.empty()) fault.details.insert(fault.details.begin(), detail);
  fault.details.push_back(cause.details[0]);
  if (!dual.is_certain) {
    append(fault.text, " {} {}, whose mirror had changed and was never copied to it.", verb,
           side.view->title());
    if (!dual.suspicion && &side == dual.sides.data()) dual.suspicion = std::move(fault);
    return;
  }
  append(fault.text, " {} the stale {} side of {}: its {} side had changed, {}.", verb,
         name_of(dual, side), title_of(dual), name_of(dual, newer),
         is_unmarked(newer) ? formatted("with no modify_{}()", name_of(dual, newer))
                            : formatted("and no sync_{}() followed", name_of(dual, side)));
  report(std::move(fault));
  dual.forget_changes();  // Later kernels only repeat it.
}

void StaleCheck::judge_end(DualView& dual) {
  Side& device = dual.sides[0];
  if (dual.suspicion) duals_.refresh({&device}, {}, false);
  followed_ += dual.is_certain ? 1 : 0;
  if (dual.suspicion && !device.change && dual.is_stale(device)) report(*dual.suspicion);
  // A kernel may overwrite a stale side, but the program then has to clear the other one's mark.
  const View* flags = duals_.flags_of(dual);
  for (const Side& side : dual.sides) {
    const Side& other = dual.other(side);
    if (flags != nullptr && side.change && side.change->writer.launch != 0 &&
        dual.is_stale(other) && holds_work(other) && !is_unmarked(other) &&
        duals_.count_marks(*flags) > 0)
      judge_use(dual, side, Step(side.change->writer), "changed", {});
  }
  constexpr std::size_t kMostNames = 5;
  if (dual.is_certain && is_unmarked(device) && holds_work(device) && unmarked_.size() < kMostNames)
    unmarked_.insert(device.view->name());
}

void StaleCheck::finish() {
  if (!is_on_) return;
  for (DualView* dual : duals_.all()) {
    judge_end(*dual);
    duals_.part(*dual);
  }
  if (unmarked_.empty()) return;
  log_.add_remark(formatted(
      "The device side of these DualViews changed last with no modify_device(), which is a fault "
      "if the host reads them: {}.",
      joined(std::vector(unmarked_.begin(), unmarked_.end()), ", ")));
}

void StaleCheck::describe_coverage() const {
  const DualViews::List live = duals_.all();
  log_.result.dual_views =
      followed_ + std::count_if(live.begin(), live.end(), [](auto* it) { return it->is_certain; });
  if (untold_launches_ > 0)
    log_.result
        .skipped["Launches that may have had a stale side, but whose use of it is not known"] =
        untold_launches_;
}

std::string StaleCheck::place_of(const Call& call) const {
  auto* places = run_.services.find<SourcePlaces>();
  const std::string place = places != nullptr ? places->place_of_stack(call.stack, *call.path) : "";
  return place.empty() ? " at an unknown line" : " at " + printable(place);
}

std::string StaleCheck::story_of(const DualView& dual, const Side& side) const {
  std::string text = formatted("The {} side", name_of(dual, side));
  if (!side.change) {
    text += " has not changed yet";
  } else if (const Change& change = *side.change; change.writer.path != nullptr) {
    text += " was written by " + steps_.describe(change.writer);
  } else {
    append(text, " was written {}after {}", side.view->home == Home::gpu ? "" : "on the host, ",
           change.after.path != nullptr
               ? steps_.describe(change.after)
               : (dual.was_made_there ? "it was made" : "its sync") + place_of(dual.made));
    if (change.before.path != nullptr) text += ", and before " + steps_.describe(change.before);
  }
  if (side.modify.path != nullptr) text += ". It was marked as modified" + place_of(side.modify);
  return text + '.';
}

Fault StaleCheck::fault_about(const DualView& dual, const Side& changed) const {
  Fault fault;
  fault.check = "stale";
  fault.view = dual.sides[0].view->label;
  const Path* writer = changed.change ? changed.change->writer.path : nullptr;
  if (writer != nullptr) fault.culprit = steps_.name_of(*writer);
  fault.details = {story_of(dual, changed)};
  return fault;
}

void StaleCheck::report(Fault fault) {
  if (log_.is_news(fault.check, fault.culprit, fault.view)) log_.add(std::move(fault));
}

}  // namespace kp::check
