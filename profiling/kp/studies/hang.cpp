#include "studies/hang.hpp"

#include <algorithm>
#include <map>

#include "render/names.hpp"
#include "render/units.hpp"
#include "runtime/base/text.hpp"
#include "support/mpi/calls.hpp"

namespace kp {
namespace {

struct Group {
  enum class State : std::uint8_t { stalled, running, finished };

  State state;
  std::string place;
  std::optional<mpi::Role> role = {};  ///< Of the MPI call that it is in.
  std::vector<int> ranks = {};
  double stalled_for = 0;            ///< The least of its ranks'.
  const Position* naming = nullptr;  ///< One of its ranks whose call names a peer.
  std::vector<int> peers = {};       ///< That its calls name.
  std::string line = {};             ///< Of its first rank; empty if unknown.

  std::string who() const {
    const std::string list = ranks_text(ranks);
    return (ranks.size() > 1 ? "ranks " : "rank ") +
           (list.size() <= 60 ? list
                              : formatted("{}... ({} in all)",
                                          list.substr(0, list.rfind(' ', 50) + 1), ranks.size()));
  }
  std::string verb(const char* one, const char* many) const {
    return ranks.size() > 1 ? many : one;
  }
  bool has(int rank) const { return std::binary_search(ranks.begin(), ranks.end(), rank); }
  /// A sentence to follow a verdict, or nothing.
  std::string where_in_source() const {
    return line.empty() ? "" : formatted(" Rank {} is at {}.", ranks.front(), line);
  }
  std::string whereabouts() const {
    return state == State::finished ? verb("has", "have") + " finalized Kokkos"
                                    : verb("is", "are") + " in " + place;
  }
};
using State = Group::State;

std::string place_of(const Position& position) {
  const auto name = [&](std::size_t from_end) {
    return shortened(functor_name(position.frames[position.frames.size() - from_end].name), 60);
  };
  if (position.frames.empty()) return "no region or kernel";
  const bool is_region = position.frames.back().kind == Kind::region;
  return is_region || position.frames.size() == 1 ? name(1) : name(1) + " in " + name(2);
}

std::vector<Group> groups_of(const Program& program, const HangAnalysis::Lines& lines) {
  std::map<std::pair<State, std::string>, Group> groups;
  for (const Position& position : program.positions) {
    const State state = position.stalled_for > 0 ? State::stalled : State::running;
    const std::string place = place_of(position);
    const bool is_call = !position.frames.empty() && position.frames.back().kind == Kind::call;
    const mpi::Call* call = is_call ? mpi::call_named(position.frames.back().name) : nullptr;
    Group& group = groups.try_emplace({state, place}, Group{state, place}).first->second;
    if (group.ranks.empty() && call != nullptr) group.role = call->role;
    group.stalled_for = group.ranks.empty() ? position.stalled_for
                                            : std::min(group.stalled_for, position.stalled_for);
    if (group.ranks.empty() && lines.count(position.rank) > 0) group.line = lines.at(position.rank);
    group.ranks.push_back(position.rank);
    if (position.peer) group.peers.push_back(*position.peer);
    if (position.peer && group.naming == nullptr) group.naming = &position;
  }
  std::vector<Group> all;
  all.reserve(groups.size() + 1);
  for (auto& [key, group] : groups) all.push_back(std::move(group));
  if (!program.finished_ranks.empty())
    all.push_back({State::finished, "", std::nullopt, program.finished_ranks});
  std::stable_sort(all.begin(), all.end(),
                   [](const Group& a, const Group& b) { return a.ranks.size() < b.ranks.size(); });
  return all;
}

std::string missing_message(const Group& waiting, const std::vector<Group>& groups) {
  const bool is_sending = waiting.role == mpi::Role::send;
  if (waiting.naming == nullptr) {
    return formatted("A message is missing: {} {} in {}, and no rank is moving that could {} it.",
                     waiting.who(), waiting.verb("waits", "wait"), waiting.place,
                     is_sending ? "receive" : "send");
  }
  const int peer = *waiting.naming->peer;
  const auto other =
      std::find_if(groups.begin(), groups.end(), [&](const Group& it) { return it.has(peer); });
  std::string text =
      formatted("A message is missing: rank {} waits in {} for rank {} to {} it",
                waiting.naming->rank, waiting.place, peer, is_sending ? "receive" : "send");
  if (other == groups.end()) return text + '.';
  append(text, ", but that rank {}.",
         other->state == State::finished ? "has finalized Kokkos" : "is in " + other->place);
  if (other->role == mpi::Role::collective)
    append(text, " Or rank {} has skipped that collective.", waiting.naming->rank);
  return text;
}

/// A collective with at most half of the ranks in it. Where the calls name whom they wait for, one
/// must name a rank in it; else those ranks have merely run ahead of the trouble.
const Group* lone_collective(const std::vector<Group>& groups) {
  std::size_t all = 0;
  std::size_t in_collectives = 0;
  std::vector<int> awaited;
  for (const Group& it : groups) {
    all += it.ranks.size();
    if (it.role == mpi::Role::collective) in_collectives += it.ranks.size();
    awaited.insert(awaited.end(), it.peers.begin(), it.peers.end());
  }
  const auto found = std::find_if(groups.begin(), groups.end(), [&](const Group& it) {
    const auto is_in_it = [&](int rank) { return it.has(rank); };
    return it.role == mpi::Role::collective &&
           (awaited.empty() || std::any_of(awaited.begin(), awaited.end(), is_in_it));
  });
  return found != groups.end() && 2 * in_collectives <= all ? &*found : nullptr;
}

std::string entered_alone(const Group& few, const Group& waiting) {
  return formatted(
      "Only {} {} entered a collective, {}, while {} {} for a message in {}.{} Look for a branch "
      "that only some ranks take; failing that, a message is missing.",
      few.who(), few.verb("has", "have"), few.place, waiting.who(), waiting.verb("waits", "wait"),
      waiting.place, few.where_in_source());
}

std::string verdict_on(const std::vector<Group>& groups, bool has_heard_all) {
  const auto first = [&](auto matches) {
    const auto found = std::find_if(groups.begin(), groups.end(), matches);
    return found != groups.end() ? &*found : nullptr;
  };
  const Group* in_mpi =
      first([](const Group& it) { return it.state == State::stalled && it.role; });
  const Group* outside =
      first([](const Group& it) { return it.state == State::stalled && !it.role; });
  const Group* running = first([](const Group& it) { return it.state == State::running; });
  if (outside != nullptr) {
    return formatted(
        "{}{} {} in {}, with no event for {}: a hang, or a long step.{}",
        in_mpi != nullptr ? "The ranks in MPI may be waiting for one that is not: " : "Stalled: ",
        outside->who(), outside->verb("is", "are"), outside->place, time_text(outside->stalled_for),
        outside->where_in_source());
  }
  if (in_mpi == nullptr) return {};
  if (running != nullptr)
    return formatted("No deadlock so far: {} {} still moving, while others wait in MPI.",
                     running->who(), running->verb("is", "are"));
  if (!has_heard_all) return "The ranks in MPI may be waiting for those that have left no word.";

  const auto is_point_to_point = [](const Group& it) {
    return it.role && it.role != mpi::Role::collective && it.role != mpi::Role::io &&
           it.role != mpi::Role::one_sided;
  };
  const Group* waiting =
      first([&](const Group& it) { return is_point_to_point(it) && it.naming != nullptr; });
  if (waiting == nullptr) waiting = first(is_point_to_point);
  if (waiting != nullptr) {
    const Group* few = lone_collective(groups);
    return few != nullptr ? entered_alone(*few, *waiting)
                          : missing_message(*waiting, groups) + waiting->where_in_source();
  }
  const auto most = std::find_if(groups.rbegin(), groups.rend(),
                                 [](const Group& it) { return it.role == mpi::Role::collective; });
  const Group* absent =
      first([&](const Group& it) { return most != groups.rend() && &it != &*most; });
  if (absent == nullptr)
    return formatted(
        "No rank is moving in MPI; look at the communicators of {}, and at the system.",
        in_mpi->place);
  return formatted("A collective was skipped: {} {} in {}, but {} {}.{}", most->who(),
                   most->verb("waits", "wait"), most->place, absent->who(), absent->whereabouts(),
                   absent->where_in_source());
}

/// That of the median rank among those that move.
std::string pace_of(const Program& program) {
  std::multimap<double, const Position::Pace*> by_slowdown;
  for (const Position& position : program.positions) {
    if (position.pace && position.pace->at_first > 0 && position.stalled_for == 0)
      by_slowdown.emplace(position.pace->now / position.pace->at_first, &*position.pace);
  }
  if (by_slowdown.empty()) return {};
  const auto& [slowdown, pace] =
      *std::next(by_slowdown.begin(), static_cast<std::ptrdiff_t>(by_slowdown.size() / 2));
  return formatted("Pace: \"{}\" comes every {}, against {} at first ({:+.0f}%).",
                   shortened(functor_name(pace->name), 60), time_text(pace->now),
                   time_text(pace->at_first), 100 * (slowdown - 1));
}

}  // namespace

HangAnalysis::HangAnalysis(const Program& program, const Lines& lines) {
  const std::vector<Group> all = groups_of(program, lines);
  for (const Group& group : all) {
    groups.push_back(group.who() + ": " +
                     (group.state == State::finished ? "past Kokkos::finalize"
                      : group.state == State::running
                          ? "moving, last seen in " + group.place
                          : group.place + ", for " + time_text(group.stalled_for)));
  }
  const std::size_t heard = program.positions.size() + program.finished_ranks.size();
  const auto count = static_cast<std::size_t>(program.rank_count);
  if (heard < count) groups.push_back(counted(count - heard, "rank") + ": no word");
  pace = pace_of(program);
  verdict = verdict_on(all, heard >= count);
  for (const Position& position : program.positions) {
    latest_word = std::max(latest_word, position.written);
    longest_interval = std::max(longest_interval, position.interval);
  }
}

}  // namespace kp
