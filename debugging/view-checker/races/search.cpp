#include "races/search.hpp"

#include <algorithm>

#include "races/trial.hpp"

namespace kp::check {
namespace {

/// What the replays hand back.
struct Results {
  std::uint64_t steps;
  Marker::Result marks;
  Pairing::Result pairing;
  Verdict verdict;
  std::uint64_t outcome;
};

class LaunchSearch {
 public:
  LaunchSearch(const Zydis& zydis, const std::vector<Share>& shares,
               const std::vector<Watched>& watched, std::uint64_t most_steps)
      : zydis_(zydis), shares_(shares), watched_(watched), most_steps_(most_steps) {}

  Findings run(const RaceSearch::IsAtomic& is_atomic) {
    if (results_ == nullptr) return {Ending::no_copy, {}};
    const Areas areas(watched_, reinterpret_cast<std::uint8_t*>(results_ + 1));
    note(replay([&](Replay& replay) {
      Marker marker(areas, results_->marks);
      replay.run_to_end(marker);
    }));
    if (results_->marks.is_contested) {
      note(replay([&](Replay& replay) {
        Pairing pairing(replay, areas, results_->pairing);
        replay.run_to_end(pairing);
      }));
      try_pairs(is_atomic);
    }
    findings_.steps = results_->steps;
    findings_.was_shared = __builtin_popcountll(results_->marks.threads) > 1;
    return findings_;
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
    if (findings_.ending == Ending::whole) findings_.ending = ending;
  }

  void try_pairs(const RaceSearch::IsAtomic& is_atomic) {
    const Pairing::Result& pairing = results_->pairing;
    std::vector<Pair> pairs(pairing.pairs.begin(), pairing.pairs.begin() + pairing.count);
    // Two stores say most about the cause.
    std::stable_partition(pairs.begin(), pairs.end(), [](const Pair& it) {
      return is_plain_store(it.first.site.access) && is_plain_store(it.second.site.access);
    });
    const auto is_unguarded_store = [&](const Pair::Half& it) {
      return is_plain_store(it.site.access) && !is_atomic(it.site.instruction);
    };
    const std::uint64_t last_step = results_->steps + 2 * most_steps_;
    if (pairing.has_left_some_out) note(Ending::too_long);
    for (const Pair& pair : pairs) {
      const std::size_t watched = pair.watched - watched_.data();
      const auto is_there = [&](const Race& it) { return it.watched == watched; };
      if (std::any_of(findings_.races.begin(), findings_.races.end(), is_there) ||
          !(is_unguarded_store(pair.first) || is_unguarded_store(pair.second)))
        continue;
      if (results_->steps >= last_step) return note(Ending::too_long);
      results_->verdict = {};
      note(replay([&](Replay& replay) { results_->verdict = try_pair(replay, pair); }));
      Race race = results_->verdict.race;
      if (!results_->verdict.is_race ||
          (race.shape == Race::Shape::read_and_write && !is_used(pair)))
        continue;
      race.watched = watched;
      race.has_barriers = pairing.has_barriers;
      findings_.races.push_back(race);
    }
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
  const ProcessCopies copies_;  // Before the memory below, which the copies are to write.
  const SharedMemory memory_{sizeof(Results) + Areas::marks_for(watched_)};
  Results* const results_ = memory_.as<Results>();
  Findings findings_;
};

class ReplaySearch final : public RaceSearch {
 public:
  Findings search(const std::vector<Share>& shares, const std::vector<Watched>& watched,
                  std::uint64_t most_steps, const IsAtomic& is_atomic) override {
    return LaunchSearch(zydis, shares, watched, most_steps).run(is_atomic);
  }

  const Zydis zydis;
};

}  // namespace

std::unique_ptr<RaceSearch> RaceSearch::make(std::string& obstacle) {
  auto search = std::make_unique<ReplaySearch>();
  obstacle = search->zydis.problem();
  if (!obstacle.empty()) return nullptr;
  return search;
}

}  // namespace kp::check
