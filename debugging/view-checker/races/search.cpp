#include "races/search.hpp"

#include <algorithm>

#include "races/known_atomics.hpp"
#include "races/trial.hpp"

namespace kp::check {
namespace {

/// What the copies hand back.
struct Results {
  Ending ending = Ending::whole;
  std::uint64_t steps = 0;
  Marker::Result marks{};
  Pairing::Result pairing{};
  Verdict verdict{};
  std::uint64_t outcome = 0;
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
    std::set<std::uintptr_t> stores;
    for (std::size_t at = 0; at < results_->pairing.count; ++at) {
      for (const Pair::Half& half :
           {results_->pairing.pairs[at].first, results_->pairing.pairs[at].second}) {
        if (is_plain_store(half.site.access)) stores.insert(half.site.instruction);
      }
    }
    return atomics_.learn(stores);
  }

  void find_races(const Areas& areas) {
    results_->pairing.count = results_->race_count = 0;
    note(replay([&](Replay& replay) {
      Pairing pairing(replay, areas, results_->pairing);
      replay.run_to_end(pairing);
    }));
    if (results_->pairing.has_left_some_out) note(Ending::too_long);
    const auto is_store = [&](const Pair::Half& it) {
      return is_plain_store(it.site.access) && !atomics_.has(it.site.instruction);
    };
    const std::uint64_t last_step = results_->steps + 2 * most_steps_;
    // Two stores say most about the cause.
    for (const int stores : {2, 1}) {
      for (std::size_t at = 0; at < results_->pairing.count; ++at) {
        const Pair& pair = results_->pairing.pairs[at];
        if (is_store(pair.first) + is_store(pair.second) != stores) continue;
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
    if (!results_->verdict.is_race || (race.shape == Race::Shape::read_and_write && !is_used(pair)))
      return;
    race.watched = watched;
    race.has_barriers = results_->pairing.has_barriers;
    races[results_->race_count++] = race;
  }

  bool is_used(const Pair& pair) {
    const Pair::Half& read = pair.first.site.access == Access::read ? pair.first : pair.second;
    if (!read.site.is_vector()) return true;
    const auto replay_with = [&](std::uint8_t flip) {
      return replay(
          [&](Replay& replay) { results_->outcome = outcome_of_read(replay, pair, read, flip); });
    };
    const Ending unchanged = replay_with(0);
    note(unchanged);
    const auto makes_difference = [&, usual = results_->outcome](std::uint8_t flip) {
      return replay_with(flip) != Ending::whole || results_->outcome != usual;
    };
    return unchanged == Ending::whole && (makes_difference(0x55) || makes_difference(0xaa));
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

  const Zydis zydis;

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
