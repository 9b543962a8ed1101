#include "inputs/launches.hpp"

#include <algorithm>
#include <iterator>
#include <string>

namespace kp {
namespace {

void sort_by_start(Pieces& pieces) {
  std::stable_sort(pieces.begin(), pieces.end(),
                   [](const Piece& a, const Piece& b) { return a.started < b.started; });
}

/// Whether the parts add up to just one whole job, and no host's own clock holds them apart.
bool is_one_job_on_wrong_clocks(const std::vector<Pieces>& parts) {
  std::map<std::string, const Pieces*> part_of_host;
  std::size_t ranks = 0;
  int rank_count = 0;
  for (const Pieces& part : parts) {
    for (const Piece& piece : part) {
      if (part_of_host.try_emplace(piece.files[0].host, &part).first->second != &part) return false;
      ranks += piece.ranks.size();
      rank_count = std::max(rank_count, piece.rank_count);
    }
  }
  return rank_count <= 1 || ranks == static_cast<std::size_t>(rank_count);
}

/// A rank may start Kokkos late, or end it early. But where none of them ran for long, what comes
/// next is another launch.
std::vector<Pieces> cut_at_silences(std::vector<Pieces> groups) {
  constexpr double kLongestBetweenSigns = 3600;  // If a rank was killed, its end is not known.
  std::vector<Pieces> all;
  for (Pieces& group : groups) {
    sort_by_start(group);
    std::vector<Pieces> parts;
    double over = -kNever;  // No rank of the part starts after this.
    for (Piece& piece : group) {
      if (piece.started > over) parts.emplace_back();
      over = std::max(over,
                      piece.last_seen + (piece.has_ended ? kSecondsOfSkew : kLongestBetweenSigns));
      parts.back().push_back(std::move(piece));
    }
    const bool stays_whole = is_one_job_on_wrong_clocks(parts);
    for (Pieces& part : parts) {
      if (!stays_whole || &part == parts.data()) all.emplace_back();
      std::move(part.begin(), part.end(), std::back_inserter(all.back()));
    }
  }
  std::stable_sort(all.begin(), all.end(),
                   [](const Pieces& a, const Pieces& b) { return a[0].started < b[0].started; });
  return all;
}

struct Span {
  double start = kNever;
  double end = -kNever;
};

/// Ranks need not keep in step, so a piece leaves its turn only if it is plainly of the next.
bool is_of_next(const Piece& piece, const Span& turn, const Span& next) {
  constexpr double kPlainlyNearer = 4;
  const double since = piece.started - std::min(turn.end, next.start);
  return since > 0 && since > kPlainlyNearer * (next.start - piece.last_seen);
}

}  // namespace

std::vector<int> ranks_missing_from(const std::set<int>& heard, int rank_count) {
  constexpr int kMostRanks = 1 << 24;
  std::vector<int> missing;
  for (int rank = 0; rank < std::min(rank_count, kMostRanks); ++rank) {
    if (heard.count(rank) == 0) missing.push_back(rank);
  }
  return missing;
}

void Piece::add(ResultFile file) {
  started = std::min(started, file.started);
  last_seen = std::max(last_seen, file.started + file.duration);
  has_ended = has_ended || file.is_last_profile();
  files.push_back(std::move(file));
}

std::map<int, Pieces> part_by_size(Pieces pieces) {
  // A rank that was not told the size, and did not learn it from MPI, goes by its nearest fellow.
  std::map<int, std::set<double>> starts;
  for (const Piece& piece : pieces) {
    if (piece.rank_count > 1) starts[piece.rank_count].insert(piece.started);
  }
  const auto size_for = [&](const Piece& piece) {
    std::pair<double, int> nearest{kNever, 0};
    for (auto size = starts.upper_bound(piece.ranks.back()); size != starts.end(); ++size) {
      const std::set<double>& times = size->second;
      const auto later = times.lower_bound(piece.started);
      if (later != times.end()) nearest = std::min(nearest, {*later - piece.started, size->first});
      if (later != times.begin())
        nearest = std::min(nearest, {piece.started - *std::prev(later), size->first});
    }
    return nearest.second;
  };
  std::map<int, Pieces> by_size;
  for (Piece& piece : pieces) {
    const int size = piece.rank_count > 1 ? piece.rank_count : size_for(piece);
    by_size[size].push_back(std::move(piece));
  }
  return by_size;
}

std::vector<Pieces> join_by_turn(Pieces pieces) {
  sort_by_start(pieces);
  std::map<int, std::size_t> counts;
  std::size_t most = 0;
  for (const Piece& piece : pieces) {
    for (const int rank : piece.ranks) most = std::max(most, ++counts[rank]);
  }
  // The ranks that came every time show when each turn was. The others have missed some.
  std::vector<Span> spans(most);
  std::map<int, std::size_t> turns;
  for (const Piece& piece : pieces) {
    for (const int rank : piece.ranks) {
      if (counts[rank] < most) continue;
      Span& span = spans[turns[rank]++];
      span = {std::min(span.start, piece.started), std::max(span.end, piece.last_seen)};
    }
  }
  turns.clear();
  std::vector<Pieces> groups(most);
  for (Piece& piece : pieces) {
    std::size_t turn = 0;
    std::size_t still_to_come = 0;
    for (const int rank : piece.ranks) {
      turn = std::max(turn, turns[rank]);
      still_to_come = std::max(still_to_come, --counts[rank]);
    }
    while (turn + still_to_come + 1 < most && is_of_next(piece, spans[turn], spans[turn + 1]))
      ++turn;
    for (const int rank : piece.ranks) turns[rank] = turn + 1;
    if (turn >= groups.size()) groups.resize(turn + 1);
    groups[turn].push_back(std::move(piece));
  }
  return cut_at_silences(std::move(groups));
}

std::vector<Pieces> join_by_guess(Pieces pieces) {
  sort_by_start(pieces);
  std::vector<Pieces> groups;
  std::set<int> ranks;
  int rank_count = 0;
  for (auto piece = pieces.rbegin(); piece != pieces.rend(); ++piece) {
    const bool repeats = std::any_of(piece->ranks.begin(), piece->ranks.end(),
                                     [&](int rank) { return ranks.count(rank) != 0; });
    const bool differs =
        rank_count != 0 && piece->rank_count != 0 && piece->rank_count != rank_count;
    if (groups.empty() || repeats || differs) {
      groups.emplace_back();
      ranks.clear();
      rank_count = 0;
    }
    rank_count = std::max(rank_count, piece->rank_count);
    ranks.insert(piece->ranks.begin(), piece->ranks.end());
    groups.back().push_back(std::move(*piece));
  }
  return cut_at_silences(std::move(groups));
}

}  // namespace kp
