#include "studies/pairing.hpp"

#include <deque>
#include <map>

namespace kp {
namespace {

using Key = std::vector<std::string>;

Key by_executable(const Program& program) { return {program.name}; }

/// Builds of one program stand in different folders.
Key by_command(const Program& program) {
  Key key = program.command;
  if (!key.empty()) key[0] = program.name;
  return key;
}

Key by_command_and_ranks(const Program& program) {
  Key key = by_command(program);
  key.push_back(std::to_string(program.rank_count));
  return key;
}

}  // namespace

std::vector<Repeats> sort_into_repeats(std::vector<std::vector<Program>> runs) {
  std::vector<Repeats> all;
  std::map<std::pair<Key, std::size_t>, std::size_t> places;
  for (std::vector<Program>& run : runs) {
    std::map<Key, std::size_t> turns;
    for (Program& program : run) {
      const Key key = by_command_and_ranks(program);
      const auto [place, is_new] = places.try_emplace({key, turns[key]++}, all.size());
      if (is_new) all.emplace_back();
      all[place->second].push_back(std::move(program));
    }
  }
  return all;
}

std::vector<Pair> pair_up(const std::vector<Repeats>& before, const std::vector<Repeats>& after) {
  if (before.size() == 1 && after.size() == 1) return {{before.data(), after.data()}};
  std::vector<Pair> pairs;
  pairs.reserve(before.size() + after.size());
  for (const Repeats& now : after) pairs.emplace_back(nullptr, &now);
  std::vector<bool> is_taken(before.size());
  for (const auto key_of : {by_command_and_ranks, by_command, by_executable}) {
    std::map<Key, std::deque<std::size_t>> waiting;
    for (std::size_t i = 0; i < before.size(); ++i) {
      if (!is_taken[i]) waiting[key_of(before[i].front())].push_back(i);
    }
    for (auto& [old, now] : pairs) {
      std::deque<std::size_t>& candidates = waiting[key_of(now->front())];
      if (old != nullptr || candidates.empty()) continue;
      old = &before[candidates.front()];
      is_taken[candidates.front()] = true;
      candidates.pop_front();
    }
  }
  for (std::size_t i = 0; i < before.size(); ++i) {
    if (!is_taken[i]) pairs.emplace_back(&before[i], nullptr);
  }
  return pairs;
}

}  // namespace kp
