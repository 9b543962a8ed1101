#include "race_check.hpp"

#include <algorithm>

#include "runtime/kokkos/names.hpp"
#include "traps.hpp"

namespace kp::check {
namespace {

// These end a sentence after "since".
constexpr const char* kOnGpu = "they ran on a GPU";
constexpr const char* kOnOneThread = "they ran on one thread";
constexpr const char* kWithoutOpenMp = "they opened no parallel region through OpenMP's library";
constexpr const char* kNoTime = "there was no time for them";

const char* why_unchecked(Ending ending) {
  switch (ending) {
    case Ending::whole:
      return nullptr;
    case Ending::too_long:
      return "they were too long, or waited for something outside them";
    case Ending::system_call:
      return "they made a system call that cannot be repeated";
    case Ending::unknown_code:
      return "they had an instruction that cannot be followed";
    case Ending::no_copy:
      return "the system gave no copy of the process";
    default:
      return "they crashed, or wrote to memory that other processes share";
  }
}

constexpr std::uint64_t kMillion = 1'000'000;
constexpr Nanoseconds kStepTime = 3;
/// A copy of the process takes about as long.
constexpr std::uint64_t kStepsOfCopy = kMillion;

/// Kokkos's own tables of threads fill the first 8 KiB of its scratch memory.
std::optional<Watched> watched_part_of(const View& view) {
  constexpr std::uint64_t kTableBytes = 8192;
  if (view.home != Home::host && view.home != Home::pinned) return std::nullopt;
  if (view.is_readable()) return Watched{view.header->data.start, 8 * view.header->data.words};
  if (!is_kokkos_scratch(view.label) || view.bytes <= kTableBytes) return std::nullopt;
  return Watched{view.block + kTableBytes, view.bytes - kTableBytes, true};
}

struct Words {
  std::string conflict;
  const char* other;
  const char* cure;
};

Words words_for(const Race& race, const std::string& element, bool is_scratch) {
  constexpr const char* kInScratch =
      "Put a team_barrier() between these accesses, or give each thread scratch of its own.";
  switch (race.shape) {
    case Race::Shape::both_update:
      return {formatted("two threads update {} without atomics", element), "updates it",
              "Use Kokkos::atomic_add or its like, a ScatterView, or a reduction."};
    case Race::Shape::against_atomic:
      return {formatted("one thread writes {} without atomics, while another uses them", element),
              "uses an atomic",
              is_scratch ? kInScratch
                         : "Make this write atomic too, or move it to a kernel of its own."};
    case Race::Shape::both_write:
      return {formatted("two threads write different values to {}", element), "writes it",
              is_scratch ? kInScratch
                         : "Give each iteration an element of its own, or a local variable."};
    default:
      return {formatted("one thread reads {} while another writes it", element), "reads it",
              is_scratch ? kInScratch : "Write to a second View, or split the kernel in two."};
  }
}

}  // namespace

RaceCheck::RaceCheck(const Run& run, std::mutex& mutex, Views& views, Shields& shields,
                     const Steps& steps, FaultLog& log, bool is_exhaustive)
    : run_(run),
      mutex_(mutex),
      views_(views),
      shields_(shields),
      steps_(steps),
      log_(log),
      is_exhaustive_(is_exhaustive),
      for_first_(1000 * kMillion),
      for_others_(32 * kMillion) {
  if (!run.settings.flag(kRaces)) return;
  RegionHook* (*find_hook)() = find_symbol(RTLD_DEFAULT, kRegionSymbol);
  search_ = RaceSearch::make(obstacle_);
  if (search_ == nullptr) return;
  if (has_sanitizer()) {
    obstacle_ = "the program runs with a sanitizer or Valgrind";
  } else if (find_hook == nullptr) {
    obstacle_ = formatted("that takes {}, which kp check --races preloads", kRacePreload);
  } else {
    *find_hook() = this;
    return;
  }
  search_ = nullptr;
}

void RaceCheck::begin_kernel(const Step& kernel, DeviceId device) {
  if (search_ == nullptr) return;
  kernel_ = kernel;
  launcher_ = kernel.thread;
  const bool has_threads =
      device.back_end_name() != "Serial" && !views_.team.has_one_openmp_thread();
  why_no_region_ = device.is_asynchronous() ? kOnGpu : has_threads ? kWithoutOpenMp : kOnOneThread;
  if (kernel.launch == 0) why_no_region_ = nullptr;  // A graph may be empty.
}

void RaceCheck::end_kernel() {
  if (launcher_.exchange(nullptr) != nullptr && why_no_region_ != nullptr)
    note_outcome(0, why_no_region_);
}

void RaceCheck::note_outcome(std::uintptr_t body, const char* why_not) {
  const char*& known = kernels_.try_emplace({kernel_.path->label(), body}, why_not).first->second;
  if (known != nullptr && why_not != kNoTime) known = why_not;
  // A launch with no iterations opens no region.
  const auto next = kernels_.upper_bound({kernel_.path->label(), 0});
  if (next != kernels_.end() && next->first.first == kernel_.path->label())
    kernels_.erase({kernel_.path->label(), 0});
}

bool RaceCheck::wants_region(std::uintptr_t body) {
  constexpr std::uint64_t kFewestSteps = 16 * kMillion;
  constexpr std::uint64_t kUsualSteps = 250 * kMillion;
  constexpr std::uint64_t kMostSteps = 16'000 * kMillion;
  const Thread* thread = run_.threads.caller();
  if (thread == nullptr || thread != launcher_ || thread->is_inside() ||
      views_.team.is_in_openmp_region())
    return false;
  const Visit visit = run_.head.enter();
  const std::scoped_lock lock(mutex_, held_mutex_);
  if (visit.thread() == nullptr || thread != launcher_ || held_.place != nullptr) return false;
  why_no_region_ = nullptr;
  Place& place = places_[{kernel_.path, body}];
  const auto known = kernels_.find({kernel_.path->label(), body});
  const bool is_first = known == kernels_.end() || known->second == kNoTime ||
                        known->second == why_unchecked(Ending::too_long);
  const Budget& budget = is_first ? for_first_ : for_others_;
  const std::uint64_t in_time = std::max<Nanoseconds>(budget.time_left(is_first ? 30 : 5), 0);
  const std::uint64_t steps =
      is_exhaustive_
          ? kMostSteps
          : std::clamp(std::max(std::min(budget.free_work(), kUsualSteps), in_time / kStepTime),
                       is_first && place.launches == 0 ? kFewestSteps : 0, kMostSteps);
  const bool is_due = ++place.launches >= place.due && steps > place.steps + kStepsOfCopy;
  if (!is_due && !is_exhaustive_) {
    note_outcome(body, kNoTime);
    return false;
  }
  held_ = {&place, is_first, steps, {}};
  return true;
}

void RaceCheck::hold(const Share& share, unsigned thread, unsigned threads) {
  std::unique_lock lock(held_mutex_);
  held_.shares.resize(threads);
  held_.shares[thread] = share;
  ++held_.arrived;
  held_changed_.notify_all();
  if (thread == 0) {
    held_changed_.wait(lock, [&] { return held_.arrived == threads; });
    lock.unlock();
    try {
      if (const Visit visit = run_.head.enter(); visit.thread() != nullptr) search();
    } catch (const std::exception& error) {
      run_.warnings.warn("races", "a search for races failed: {}", error.what());
    }
    lock.lock();
    held_.is_released = true;
    held_changed_.notify_all();
  }
  held_changed_.wait(lock, [&] { return held_.is_released; });
  if (--held_.arrived == 0) held_ = {};
}

void RaceCheck::search() {
  const std::lock_guard lock(mutex_);
  const std::uintptr_t body = held_.shares[0].body;
  Place& place = *held_.place;
  place.due = 2 * place.launches;
  if (held_.shares.size() == 1) return note_outcome(body, kOnOneThread);

  const Nanoseconds began = now();
  const Shields::Lowered lowered(shields_);
  views_.check_records(views_.checked());
  std::vector<Watched> watched;
  std::vector<const View*> views;
  for (const auto& [block, view] : views_.all()) {
    const std::optional<Watched> part = watched_part_of(view);
    if (!part || (!watched.empty() && part->start < watched.back().start + watched.back().bytes))
      continue;
    watched.push_back(*part);
    views.push_back(&view);
  }
  const Findings found = search_->search(held_.shares, watched, held_.most_steps);
  for (const Race& race : found.races) report(race, *views[race.watched]);

  note_outcome(body, found.races.empty() ? why_unchecked(found.ending) : nullptr);
  place.steps = found.ending == Ending::too_long ? 2 * held_.most_steps : found.steps;
  if (!found.was_shared && found.ending == Ending::whole) place.due = place.launches + 1;
  (held_.is_first ? for_first_ : for_others_).charge(found.steps + kStepsOfCopy, now() - began);
}

std::string RaceCheck::place_of(const Race::Party& party) const {
  const std::vector calls(party.calls.begin(),
                          std::find(party.calls.begin(), party.calls.end(), 0));
  const std::string place = steps_.place_of_calls(calls);
  return place.empty() ? "" : " at " + place;
}

void RaceCheck::report(const Race& race, const View& view) {
  Fault fault = steps_.fault_in(kernel_);
  fault.check = "race";
  fault.view = view.is_checked ? view.label : "";
  if (!log_.is_news(fault.check, fault.culprit, fault.view)) return;
  std::string element = "a team's scratch memory";
  if (view.is_checked) {
    const unsigned bytes = view.header->type.bytes;
    const std::uint64_t byte = race.address - view.header->data.start;
    if (bytes != 0) fault.index = byte / bytes;
    element = formatted("{} {} of {}", bytes != 0 ? "index" : "byte", fault.index.value_or(byte),
                        view.title());
  }
  const Words words = words_for(race, element, !view.is_checked);
  append(fault.text, " has a race: {}.", words.conflict);
  fault.details.insert(
      fault.details.begin(),
      formatted("Thread {} {} it{}, and thread {} {}{}.", race.writer.thread,
                race.shape == Race::Shape::both_update ? "updates" : "writes",
                place_of(race.writer), race.other.thread, words.other, place_of(race.other)));
  fault.details.emplace_back(words.cure);
  if (race.has_barriers && view.is_checked) {
    fault.details.emplace_back(
        "If the two threads are of one team, a team_barrier() or a Kokkos::single may be missing.");
  }
  if (fault.index.value_or(0) != 0)
    fault.details.push_back(
        index_explained(fault.index.value_or(0), race.address - view.header->data.start));
  log_.add(std::move(fault));
}

void RaceCheck::describe_coverage() {
  if (!run_.settings.flag(kRaces)) return;
  RaceCoverage& coverage = log_.result.races.emplace();
  coverage.kernels = kernels_.size();
  for (const auto& [kernel, why_not] : kernels_) {
    if (why_not != nullptr) ++coverage.unchecked[why_not];
  }
  coverage.obstacle = obstacle_;
  if (coverage.unchecked.count(kOnGpu) != 0) {
    coverage.obstacle = "kernels ran on a GPU";
  } else if (coverage.checked() == 0 && !coverage.unchecked.empty()) {
    coverage.obstacle = "no kernel could be checked";
  }
  const auto has = [&](const char* why) { return coverage.unchecked.count(why) != 0; };
  if (!coverage.obstacle.empty() && (has(kOnGpu) || has(kOnOneThread) || has(kWithoutOpenMp))) {
    coverage.advice =
        "To find races, build the program with Kokkos_ENABLE_OPENMP=ON and no GPU, and run it "
        "with OMP_NUM_THREADS=2 or more.";
  } else if (has(why_unchecked(Ending::too_long)) || has(kNoTime)) {
    coverage.advice =
        "A smaller input needs less time, and with --to N the first N launches get more.";
  }
}

}  // namespace kp::check
