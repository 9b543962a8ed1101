#include "search.hpp"

#include <algorithm>

#include "known_atomics.hpp"
#include "trial.hpp"

namespace kp::check {
namespace {

/// What the copies hand back.
struct Results {
  Ending ending = Ending::whole;
  std::uint64_t steps = 0;
  Marker::Result marks{};
  Pairing::Result pairing{};
  Verdict verdict{};
  Outcome outcome{};
  std::array<Race, 8> races{};
  std::size_t race_count = 0;
};

class LaunchSearch {
 public:
  LaunchSearch(const Zydis& zydis, const std::vector<Share>& shares,
               const std::vector<Watched>& watched, std::uint64_t most_steps, KnownAtomics& atomics)
      : zydis_(zydis),
        shares_(shares),
        watched_(watched),
        most_steps_(most_steps),
        atomics_(atomics) {}

  Findings run() {
    if (results_ == nullptr) return {Ending::no_copy, {}};
    *results_ = {};
    const Areas areas(watched_, reinterpret_cast<std::uint8_t*>(results_ + 1));
    note(replay([&](Replay& replay) {
      Marker marker(areas, results_->marks);
      replay.run_to_end(marker);
    }));
    // A trial must meet the very state that the pairing did, so they start from a copy at rest.
    if (results_->marks.is_contested) {
      do {
        note(copies_.run([&] { find_races(areas); }));
      } while (results_->race_count > 0 && learns_of_atomics());
    }
    return {results_->ending,
            {results_->races.begin(), results_->races.begin() + results_->race_count},
            results_->steps,
            __builtin_popcountll(results_->marks.threads) > 1};
  }

 private:
  template <class Work>
  Ending replay(Work work) const {
    return copies_.run([&] {
      Replay replay(zydis_, shares_, results_->steps, most_steps_);
      work(replay);
    });
  }
  void note(Ending ending) {
    if (results_->ending == Ending::whole) results_->ending = ending;
  }

  bool learns_of_atomics() {
    std::set<std::uintptr_t> plain;
    for (std::size_t at = 0; at < results_->pairing.count; ++at) {
      for (const Pair::Half& half :
           {results_->pairing.pairs[at].first, results_->pairing.pairs[at].second}) {
        if (half.site.access != Access::atomic) plain.insert(half.site.instruction);
      }
    }
    return atomics_.learn(plain);
  }

  /// 0 if it is sound. Two stores say most about the cause.
  int weight_of(const Pair& pair) const {
    int stores = 0;
    for (const Site& site : {pair.first.site, pair.second.site})
      stores += is_plain_store(site.access) && !atomics_.has(site.instruction) ? 1 : 0;
    const bool reads_early =
        pair.watched->is_scratch && pair.has_read() && !atomics_.has(pair.read().site.instruction);
    return std::max(stores, reads_early ? 1 : 0);
  }

  void find_races(const Areas& areas) {
    results_->pairing.count = results_->race_count = 0;
    note(replay([&](Replay& replay) {
      Pairing pairing(replay, areas, results_->pairing);
      replay.run_to_end(pairing);
    }));
    if (results_->pairing.has_left_some_out) note(Ending::too_long);
    const std::uint64_t last_step = results_->steps + most_steps_;
    for (const int weight : {2, 1}) {
      for (std::size_t at = 0; at < results_->pairing.count; ++at) {
        const Pair& pair = results_->pairing.pairs[at];
        if (weight_of(pair) != weight) continue;
        if (results_->steps >= last_step) return note(Ending::too_long);
        judge(pair);
      }
    }
  }

  void judge(const Pair& pair) {
    const std::size_t watched = pair.watched - watched_.data();
    const auto is_there = [&](const Race& it) { return it.watched == watched; };
    Race* const races = results_->races.data();
    if (results_->race_count == results_->races.size() ||
        std::any_of(races, races + results_->race_count, is_there))
      return;
    results_->verdict = {};
    note(replay([&](Replay& replay) { results_->verdict = try_pair(replay, pair); }));
    Race race = results_->verdict.race;
    if (!results_->verdict.is_race || (pair.has_read() && (is_unused(pair) || tests_flag(pair))))
      return;
    race.watched = watched;
    race.has_barriers = results_->pairing.has_barriers;
    races[results_->race_count++] = race;
  }

  /// Nothing if the replay fails.
  template <class Work>
  std::optional<Outcome> outcome_of(Work work) {
    const Ending ending = replay([&](Replay& replay) { results_->outcome = work(replay); });
    if (ending == Ending::whole) return results_->outcome;
    if (ending != Ending::crashed) note(ending);
    return std::nullopt;
  }

  /// Vector code reads lanes that it then throws away.
  bool is_unused(const Pair& pair) {
    const auto with_flip = [&](std::uint64_t bits) {
      return outcome_of([&](Replay& replay) { return outcome_of_flip(replay, pair, bits); });
    };
    constexpr std::uint64_t kEveryOtherBit = 0x5555555555555555;
    if (!pair.read().site.is_vector()) return false;
    const std::optional<Outcome> usual = with_flip(0);
    return with_flip(kEveryOtherBit) == usual && with_flip(~kEveryOtherBit) == usual;
  }

  /// Whether all that the reader makes of the old value is to store the new one itself.
  bool tests_flag(const Pair& pair) {
    const Verdict& verdict = results_->verdict;
    if (pair.first.is_update || pair.second.is_update) return false;
    const std::optional<Outcome> unset = outcome_of(
        [&](Replay& replay) { return outcome_of_value(replay, pair, verdict.old_value, true); });
    if (!unset) return results_->ending == Ending::too_long;
    if (unset->stored != verdict.new_value) return false;
    const std::optional<Outcome> set = outcome_of(
        [&](Replay& replay) { return outcome_of_value(replay, pair, verdict.new_value, false); });
    if (!set) return results_->ending == Ending::too_long;
    return set->hash == unset->hash && set->stored.value_or(verdict.new_value) == verdict.new_value;
  }

  const Zydis& zydis_;
  const std::vector<Share>& shares_;
  const std::vector<Watched>& watched_;
  const std::uint64_t most_steps_;
  KnownAtomics& atomics_;
  const ProcessCopies copies_;  // Before the memory below, which the copies are to write.
  const SharedMemory memory_{sizeof(Results) + Areas::marks_for(watched_)};
  Results* const results_ = memory_.as<Results>();
};

class ReplaySearch final : public RaceSearch {
 public:
  Findings search(const std::vector<Share>& shares, const std::vector<Watched>& watched,
                  std::uint64_t most_steps) override {
    return LaunchSearch(zydis, shares, watched, most_steps, atomics_).run();
  }

  const Zydis zydis{};

 private:
  KnownAtomics atomics_;
};

}  // namespace

std::unique_ptr<RaceSearch> RaceSearch::make(std::string& obstacle) {
  auto search = std::make_unique<ReplaySearch>();
  obstacle = search->zydis.problem();
  if (!obstacle.empty()) return nullptr;
  return search;
}

}  // namespace kp::check
