#include "inputs/runs.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "runtime/base/text.hpp"
#include "runtime/io/launcher.hpp"

namespace kp {
namespace {

constexpr std::string_view kUnnamed = "unnamed";

/// Files that are known to belong together: one process's, or all those of one rank's `kp run`.
struct Piece {
  std::vector<ResultFile> files;
  std::vector<int> ranks;
  int rank_count = 0;
  double started = 0;
};
using Files = std::vector<ResultFile>;

void append_to(Files& files, Files& more) {
  std::move(more.begin(), more.end(), std::back_inserter(files));
}

void sort_by_start(std::vector<Piece>& pieces) {
  std::stable_sort(pieces.begin(), pieces.end(),
                   [](const Piece& a, const Piece& b) { return a.started < b.started; });
}

/// Within one launch, each rank's first pieces go together, then its second, and so on.
std::vector<Files> join_by_turn(std::vector<Piece> pieces) {
  sort_by_start(pieces);
  std::vector<Files> groups;
  std::map<int, std::size_t> turns;
  for (Piece& piece : pieces) {
    const std::size_t turn = turns[piece.ranks[0]];
    for (const int rank : piece.ranks) ++turns[rank];
    if (turn >= groups.size()) groups.resize(turn + 1);
    append_to(groups[turn], piece.files);
  }
  return groups;
}

/// Going back in time, a rank that comes again or a job of another size is of an earlier launch.
std::vector<Files> join_by_guess(std::vector<Piece> pieces) {
  sort_by_start(pieces);
  std::vector<Files> groups;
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
    append_to(groups.back(), piece->files);
  }
  return groups;
}

std::vector<Piece> processes_in(Files files) {
  std::stable_partition(files.begin(), files.end(),
                        [](const ResultFile& file) { return file.is_profile(); });
  std::vector<Piece> pieces;
  std::map<std::pair<int, double>, std::size_t> processes;
  for (ResultFile& file : files) {
    const auto [process, is_new] = processes.try_emplace({file.pid, file.started}, pieces.size());
    if (!is_new && !file.is_profile()) {
      Files& of_process = pieces[process->second].files;
      if (file.position || !of_process[0].is_last_profile()) of_process.push_back(std::move(file));
      continue;
    }
    pieces.push_back({{}, file.ranks, file.rank_count, file.started});
    pieces.back().files.push_back(std::move(file));
  }
  return pieces;
}

std::vector<ProgramFiles> programs_in(Files files) {
  std::map<std::string, std::map<std::string, Files>> launches;
  for (ResultFile& file : files) {
    const Identity& identity = *file.identity;
    launches[identity.launch][identity.program].push_back(std::move(file));
  }
  std::vector<ProgramFiles> programs;
  for (auto& [launch, executables] : launches) {
    std::vector<int> all_ranks;
    for (const auto& [name, of_executable] : executables) {
      for (const ResultFile& file : of_executable)
        all_ranks.insert(all_ranks.end(), file.ranks.begin(), file.ranks.end());
    }
    for (auto& [name, of_executable] : executables) {
      std::set<int> elsewhere;
      if (!launch.empty() && executables.size() > 1)
        elsewhere.insert(all_ranks.begin(), all_ranks.end());
      for (const ResultFile& file : of_executable) {
        for (const int rank : file.ranks) elsewhere.erase(rank);
      }
      const auto join = launch.empty() ? join_by_guess : join_by_turn;
      for (Files& group : join(processes_in(std::move(of_executable))))
        programs.push_back(
            {std::move(group), launch.empty(), {elsewhere.begin(), elsewhere.end()}});
    }
  }
  std::stable_sort(programs.begin(), programs.end(),
                   [](const auto& a, const auto& b) { return a.started() < b.started(); });
  return programs;
}

/// A launcher may give the run's name only to the ranks on its own node.
void share_run_names_within_launches(Files& files) {
  std::map<std::string, std::pair<std::string, std::set<int>>> named;
  const auto is_bare = [](const Identity& identity) { return identity.run == identity.launch; };
  for (const ResultFile& file : files) {
    if (!file.identity || file.identity->launch.empty() || is_bare(*file.identity)) continue;
    auto& [run, ranks] = named[file.identity->launch];
    run = file.identity->run;
    ranks.insert(file.ranks.begin(), file.ranks.end());
  }
  for (ResultFile& file : files) {
    if (!file.identity || !is_bare(*file.identity)) continue;
    const auto others = named.find(file.identity->launch);
    if (others != named.end() && others->second.second.count(file.ranks[0]) == 0)
      file.identity->run = others->second.first;
  }
}

}  // namespace

double ProgramFiles::started() const {
  return std::min_element(files.begin(), files.end(),
                          [](const auto& a, const auto& b) { return a.started < b.started; })
      ->started;
}

std::string ProgramFiles::name() const {
  for (const ResultFile& file : files) {
    if (!file.command.empty()) return file.command[0].substr(file.command[0].rfind('/') + 1);
  }
  return {};
}

std::string run_name_for_rank(const std::string& launch, int rank) {
  return formatted("{}@{}@{}", launch.empty() ? kUnnamed : launch, rank, unique_name());
}

std::vector<RunFiles> sort_into_runs(std::vector<ResultFile> files) {
  share_run_names_within_launches(files);
  Files unnamed;
  std::map<std::string, Files> named;
  for (ResultFile& file : files) {
    (file.identity && !file.identity->run.empty() ? named[file.identity->run] : unnamed)
        .push_back(std::move(file));
  }

  std::vector<RunFiles> runs;
  std::map<std::string, std::vector<Piece>> ranks_of_launches;
  for (auto& [name, of_run] : named) {
    const std::vector<std::string> parts = split(name, "@");
    const double rank = parts.size() == 3 ? parse_number(parts[1]).value_or(-1) : -1;
    if (rank < 0 || rank > INT32_MAX) {
      runs.push_back({name, programs_in(std::move(of_run))});
      continue;
    }
    const int rank_count = of_run[0].rank_count;
    ProgramFiles all{std::move(of_run), false, {}};
    const double started = all.started();
    ranks_of_launches[parts[0]].push_back(
        {std::move(all.files), {static_cast<int>(rank)}, rank_count, started});
  }
  for (auto& [launch, pieces] : ranks_of_launches) {
    const bool is_named = launch != kUnnamed;
    std::size_t turn = 0;
    for (Files& group : (is_named ? join_by_turn : join_by_guess)(std::move(pieces))) {
      const std::string name = ++turn == 1 ? launch : formatted("{}-{}", launch, turn);
      runs.push_back({is_named ? name : "", programs_in(std::move(group))});
    }
  }
  for (Files& group : join_by_guess(processes_in(std::move(unnamed)))) {
    runs.emplace_back().programs.push_back({std::move(group), true, {}});
  }
  std::stable_sort(runs.begin(), runs.end(),
                   [](const RunFiles& a, const RunFiles& b) { return a.started() < b.started(); });
  return runs;
}

}  // namespace kp
