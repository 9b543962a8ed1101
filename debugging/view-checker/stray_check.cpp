#include "stray_check.hpp"

#include <algorithm>

namespace kp::check {
namespace {

using Access = Trapped::Access;

std::string_view verb_of(Access access) {
  return access == Access::read ? "read" : access == Access::write ? "wrote" : "read or wrote";
}

}  // namespace

StrayCheck::Target::Target(const View& view)
    : label(view.label),
      find_place(view.find_place),
      space(view.home == Home::host ? "" : formatted(" ({})", printable(view.space->name))),
      start(view.header ? view.header->data.start : view.block),
      bytes(view.header ? view.header->data_bytes : view.bytes),
      element_bytes(view.header ? view.header->type.bytes : 0),
      is_excluded(view.is_excluded),
      maker_stack(view.maker_stack) {}

std::uint64_t StrayCheck::Target::distance_to(std::uintptr_t address) const {
  return address < start ? start - address : std::max(address + 1, start + bytes) - start - bytes;
}

void StrayCheck::note_free(const View& view) {
  if (!view.is_guarded()) return;
  if (freed_.size() == kMostFreed) freed_.pop_front();
  freed_.emplace_back(view).freed_by = Calls::of_caller();
}

std::optional<StrayCheck::Target> StrayCheck::target_of(std::uintptr_t address) {
  std::optional<Target> nearest;
  const auto consider = [&](const Target& it) {
    const std::uint64_t distance = it.distance_to(address);
    if (distance <= guard_bytes(it.bytes) && (!nearest || distance < nearest->distance_to(address)))
      nearest = it;
  };
  for (const View* view : views_.round(address)) {
    if (view != nullptr) consider(Target(*view));
  }
  std::for_each(freed_.rbegin(), freed_.rend(), consider);
  return nearest;
}

Fault StrayCheck::fault_of(const Trapped& access) const {
  Fault fault = steps_.fault_in(access.step);
  if (const std::string place = steps_.place_of_calls(access.calls.addresses()); !place.empty())
    fault.details.insert(fault.details.begin(), "At: " + place);
  return fault;
}

void StrayCheck::judge(Traps::News news, const std::vector<Rims::Damage>& damage,
                       const Look& look) {
  std::vector<Trapped>& accesses = news.accesses;
  // The thread that launched a kernel has its first iterations.
  std::stable_partition(accesses.begin(), accesses.end(),
                        [](const Trapped& it) { return !it.is_in_worker; });
  const bool has_spread = news.has_run_away && !accesses.empty();
  if (has_spread) accesses.resize(1);
  std::vector<bool> is_explained(damage.size(), has_spread);
  for (const Trapped& access : accesses) {
    const std::optional<Target> target = target_of(access.address);
    std::uintptr_t address = access.address;
    for (std::size_t index = 0; target && index < damage.size(); ++index) {
      const Rims::Damage& it = damage[index];
      if (access.access == Access::read || it.view->header->data.start != target->start ||
          (it.address < target->start) != (address < target->start))
        continue;
      is_explained[index] = true;
      // A loop that runs over the end may spoil the canary before it meets the guard.
      if (address > target->start) address = std::min(address, it.address);
    }
    // Naming the line reads the binaries, so it is done once for each instruction.
    if (!judged_.emplace(access.step.path, access.calls.returns[access.calls.first]).second)
      continue;
    const bool is_near = target && target->distance_to(address) <= guard_bytes(0);
    if (report_wrapped_index(access)) continue;
    if (!is_near && report_wild(access, "strayed far from its View")) continue;
    Fault fault = fault_of(access);
    if (target) {
      report(std::move(fault), *target, address, access.access);
      continue;
    }
    fault.check = "out-of-bounds";
    append(fault.text, " {} far from any View, or in one that was freed long before.",
           access.access == Access::free ? "freed a pointer" : verb_of(access.access));
    if (log_.is_news(fault.check, fault.culprit)) log_.add(std::move(fault));
  }
  for (std::size_t index = 0; index < damage.size(); ++index) {
    const Rims::Damage& it = damage[index];
    if (is_explained[index]) continue;
    const char* code = it.view->home == Home::gpu ? "Code outside Kokkos" : "Host code";
    Fault fault = steps_.blame(look, code, it.seen);
    if (fault.suspects && it.view->home != Home::host && look.is_exact && look.launch != 0 &&
        it.seen.launches + 1 == look.launch) {
      fault = steps_.blame(look, code);
      fault.details.emplace_back("Work on the GPU since the launch before it counts too.");
    }
    report(std::move(fault), Target(*it.view), it.address, Access::write);
  }
}

void StrayCheck::report(Fault fault, const Target& target, std::uintptr_t address, Access access) {
  if (target.is_excluded) return;
  const std::string title = "View " + name_of_view(target.label, target.find_place) + target.space;
  const std::uint64_t unit = std::max(target.element_bytes, 1U);
  const char* position = target.element_bytes != 0 ? "index" : "byte";
  const bool is_before = address < target.start;
  const std::uint64_t distance = (target.distance_to(address) + unit - 1) / unit;
  const std::uint64_t index = is_before ? distance : (address - target.start) / unit;
  const std::string place =
      formatted("{} {}{} of {}", position, is_before ? "-" : "", index, target.bytes / unit);
  fault.view = target.label;
  if (target.element_bytes != 0 && !is_before) fault.index = index;
  if (access == Access::free) {
    fault.check = "wrong-free";
    append(fault.text, " gave free or delete a pointer into {}{}.", title,
           target.freed_by ? ", which was freed already" : ", which only Kokkos may free");
    fault.details.emplace_back("That call was left out, so that the program could go on.");
  } else if (target.freed_by) {
    fault.check = "after-free";
    append(fault.text, " {} {} after it was freed, at {}.", verb_of(access), title, place);
  } else {
    fault.check = "out-of-bounds";
    append(fault.text, " {} {} of {}, by {} {}{}{}: {}.", verb_of(access),
           is_before ? "before the start" : "past the end", title, distance,
           target.element_bytes != 0 ? "element" : "byte", distance == 1 ? "" : "s",
           target.element_bytes != 0 ? formatted(" ({} bytes)", distance * unit) : "", place);
    // What it has read there may turn up in other Views.
    const auto side = is_before ? MarkOrigins::Kind::before_start : MarkOrigins::Kind::past_end;
    if (access == Access::read)
      origins_.of(MarkOrigins::mark_for(side, target.label, target.maker_stack)).is_reported = true;
  }
  // A range of launches adds nothing to a fault that has its culprit.
  std::set<std::string>& culprits = culprits_[formatted("{} {} {}", fault.check, title, is_before)];
  if ((fault.suspects && !culprits.empty()) || !culprits.insert(fault.culprit).second ||
      !log_.has_room_for(fault.check))
    return;
  if (const std::string freer =
          target.freed_by ? steps_.place_of_calls(target.freed_by->addresses()) : "";
      !freer.empty())
    fault.details.push_back("Freed at: " + freer);
  log_.add(std::move(fault));
}

/// Where Kokkos works out an offset in 32 bits without a sign, -1 becomes 2^32 - 1. The View's
/// address is then still in a register.
bool StrayCheck::report_wrapped_index(const Trapped& access) {
  for (const std::uintptr_t word : access.registers) {
    const View* view = views_.holding(word);
    if (view == nullptr || !view->header || view->header->data.start != word) continue;
    const Target target(*view);
    const std::uintptr_t meant = access.address - (std::uint64_t{target.element_bytes} << 32U);
    if (target.element_bytes == 0 || target.start - meant - 1 >= guard_bytes(target.bytes))
      continue;
    Fault fault = fault_of(access);
    fault.details.emplace_back(
        "The index wrapped round in 32 bits, so the access landed far away.");
    report(std::move(fault), target, meant, access.access);
    return true;
  }
  return false;
}

/// An integer that was read from a mark is about 2^31. It is mostly still in its register, or
/// else is how far the access went from some View's start.
bool StrayCheck::report_wild(const Trapped& access, std::string_view outcome) {
  std::vector<std::uint64_t> integers(access.registers.begin(), access.registers.end());
  for (const View* view : views_.checked()) {
    if (const unsigned bytes = view->header->type.bytes; bytes != 0)
      integers.push_back((access.address - view->header->data.start) / bytes);
  }
  for (const std::uint64_t word : integers) {
    const std::uint32_t half = low_half(word);
    const bool is_integer = high_half(word) == 0 || Mark::is_high_half(high_half(word));
    if (!is_integer || (!Mark::is_float(half) && !Mark::is_high_half(half))) continue;
    MarkOrigins::Origin& origin = origins_.of(
        Mark::is_float(half) ? Mark::in_float(half) : Mark(static_cast<std::uint16_t>(half)));
    if (origin.views.empty()) continue;
    Fault fault = fault_of(access);
    fault.check = origin.is_outside() ? "out-of-bounds" : "unwritten";
    fault.view = origin.views[0].first;
    append(fault.text, " {}, with an integer that was read {}{}.", outcome,
           origin.is_outside() ? "" : "from ", origin.object());
    fault.details.emplace_back("kp check keeps huge integers there, which gave the read away.");
    if (!std::exchange(origin.is_reported, true) && log_.has_room_for(fault.check))
      log_.add(std::move(fault));
    return true;
  }
  return false;
}

void StrayCheck::judge_crash(Trapped crash) {
  const Fate& fate = run_.facts.fate;
  crash.step = step_round(fate.thread, fate.place);
  if (crash.step.path != nullptr && is_numbered(*crash.step.path))
    crash.step.launch = steps_.launches();
  for (; crash.calls.end < static_cast<int>(std::min(fate.depth, crash.calls.returns.size()));
       ++crash.calls.end)
    crash.calls.returns[crash.calls.end] = pointer_to(fate.stack[crash.calls.end] + 1);
  if (!report_wrapped_index(crash)) report_wild(crash, "crashed");
}

}  // namespace kp::check
