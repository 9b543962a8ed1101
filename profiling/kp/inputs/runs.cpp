#include "inputs/runs.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "inputs/launches.hpp"
#include "runtime/base/text.hpp"
#include "runtime/io/launcher.hpp"

namespace kp {
namespace {

constexpr std::string_view kUnnamed = "unnamed";

using Files = std::vector<ResultFile>;

Files files_of(Pieces pieces) {
  Files files;
  for (Piece& piece : pieces)
    std::move(piece.files.begin(), piece.files.end(), std::back_inserter(files));
  return files;
}

Pieces processes_in(Files files) {
  std::stable_partition(files.begin(), files.end(),
                        [](const ResultFile& file) { return file.is_profile(); });
  Pieces pieces;
  std::map<std::pair<int, double>, std::size_t> processes;
  for (ResultFile& file : files) {
    const auto [process, is_new] = processes.try_emplace({file.pid, file.started}, pieces.size());
    if (is_new || file.is_profile()) {
      pieces.push_back({file.ranks, file.rank_count});
      pieces.back().add(std::move(file));
    } else if (Piece& known = pieces[process->second];
               file.position || !known.files[0].supersedes_flight_record()) {
      known.add(std::move(file));
    }
  }
  return pieces;
}

/// `processes` all have one name of their launch, or all have none.
void add_programs(Pieces processes, bool is_named, std::vector<ProgramFiles>& programs) {
  std::map<std::string, Pieces> executables;
  std::set<int> all_ranks;
  for (Piece& process : processes) {
    all_ranks.insert(process.ranks.begin(), process.ranks.end());
    executables[process.files[0].identity.program].push_back(std::move(process));
  }
  for (auto& [name, of_executable] : executables) {
    std::set<int> elsewhere;
    if (is_named && executables.size() > 1) elsewhere = all_ranks;
    for (const Piece& process : of_executable) {
      for (const int rank : process.ranks) elsewhere.erase(rank);
    }
    for (Pieces& group : (is_named ? join_by_turn : join_by_guess)(std::move(of_executable)))
      programs.push_back(
          {files_of(std::move(group)), !is_named, {elsewhere.begin(), elsewhere.end()}});
  }
}

std::vector<ProgramFiles> programs_in(Files files) {
  std::map<std::string, Files> launches;
  for (ResultFile& file : files) launches[file.identity.launch].push_back(std::move(file));
  std::vector<ProgramFiles> programs;
  for (auto& [launch, of_launch] : launches) {
    Pieces processes = processes_in(std::move(of_launch));
    if (launch.empty()) {
      add_programs(std::move(processes), false, programs);
      continue;
    }
    for (auto& [size, of_size] : part_by_size(std::move(processes)))
      add_programs(std::move(of_size), true, programs);
  }
  std::stable_sort(programs.begin(), programs.end(),
                   [](const auto& a, const auto& b) { return a.started() < b.started(); });
  return programs;
}

/// Makes one of the profile and the end record of each process.
void join_end_records(Files& files) {
  std::map<std::pair<int, double>, ResultFile*> records;
  for (ResultFile& file : files) {
    if (file.path == file.end_record) records[{file.pid, file.started}] = &file;
  }
  for (ResultFile& file : files) {
    const auto record = records.find({file.pid, file.started});
    if (record == records.end() || !file.is_profile() || !file.end_record.empty()) continue;
    file.end_record = std::exchange(record->second->path, {});
    records.erase(record);
  }
  files.erase(std::remove_if(files.begin(), files.end(),
                             [](const ResultFile& it) { return it.path.empty(); }),
              files.end());
}

/// A launcher may give the run's name only to the ranks on its own node.
void share_run_names_within_launches(Files& files) {
  std::map<std::pair<std::string, int>, std::pair<std::string, std::set<int>>> named;
  const auto is_bare = [](const Identity& identity) { return identity.run == identity.launch; };
  for (const ResultFile& file : files) {
    if (file.identity.launch.empty() || is_bare(file.identity)) continue;
    auto& [run, ranks] = named[{file.identity.launch, file.rank_count}];
    run = file.identity.run;
    ranks.insert(file.ranks.begin(), file.ranks.end());
  }
  for (ResultFile& file : files) {
    if (file.identity.launch.empty() || !is_bare(file.identity)) continue;
    const auto others = named.find({file.identity.launch, file.rank_count});
    if (others != named.end() && others->second.second.count(file.ranks[0]) == 0)
      file.identity.run = others->second.first;
  }
}

std::string name_of_turn(const std::string& launch, std::size_t turn) {
  return turn == 1 ? launch : formatted("{}-{}", launch, turn);
}

/// Without `kp run` a run is a launch, and a launch has one size.
void add_bare_runs(const std::string& launch, Files files, std::vector<RunFiles>& runs) {
  std::size_t turn = 0;
  int size = 0;
  for (ProgramFiles& program : programs_in(std::move(files))) {
    const int own_size = program.rank_count();
    if (turn == 0 || (size > 1 && own_size > 1 && own_size != size))
      runs.push_back({name_of_turn(launch, ++turn), {}});
    if (own_size > 1) size = own_size;
    runs.back().programs.push_back(std::move(program));
  }
}

/// Each piece is that of one rank's `kp run`.
void add_runs_of_ranks(const std::string& launch, Pieces pieces, std::vector<RunFiles>& runs) {
  if (launch == kUnnamed) {
    for (Pieces& group : join_by_guess(std::move(pieces)))
      runs.push_back({"", programs_in(files_of(std::move(group)))});
    return;
  }
  std::size_t turn = 0;
  for (auto& [size, of_size] : part_by_size(std::move(pieces))) {
    for (Pieces& group : join_by_turn(std::move(of_size)))
      runs.push_back({name_of_turn(launch, ++turn), programs_in(files_of(std::move(group)))});
  }
}

}  // namespace

int ProgramFiles::rank_count() const {
  int count = 0;
  for (const ResultFile& file : files) count = std::max(count, file.rank_count);
  return count;
}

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

int RunFiles::rank_count() const {
  int count = 0;
  for (const ProgramFiles& program : programs) count = std::max(count, program.rank_count());
  return count;
}

std::string run_name_for_rank(const std::string& launch, int rank) {
  return formatted("{}@{}@{}", launch.empty() ? kUnnamed : launch, rank, unique_name());
}

std::vector<RunFiles> sort_into_runs(std::vector<ResultFile> files) {
  join_end_records(files);
  share_run_names_within_launches(files);
  Files unnamed;
  std::map<std::string, Files> named;
  for (ResultFile& file : files) {
    (!file.identity.run.empty() ? named[file.identity.run] : unnamed).push_back(std::move(file));
  }

  std::vector<RunFiles> runs;
  std::map<std::string, Pieces> ranks_of_launches;
  for (auto& [name, of_run] : named) {
    const std::vector<std::string> parts = split(name, "@");
    const double rank = parts.size() == 3 ? parse_number(parts[1]).value_or(-1) : -1;
    if (name == of_run[0].identity.launch) {
      add_bare_runs(name, std::move(of_run), runs);
    } else if (rank < 0 || rank > INT32_MAX) {
      runs.push_back({name, programs_in(std::move(of_run))});
    } else {
      Piece& piece = ranks_of_launches[parts[0]].emplace_back(Piece{{static_cast<int>(rank)}});
      for (ResultFile& file : of_run) {
        piece.rank_count = std::max(piece.rank_count, file.rank_count);
        piece.add(std::move(file));
      }
    }
  }
  for (auto& [launch, pieces] : ranks_of_launches)
    add_runs_of_ranks(launch, std::move(pieces), runs);
  for (Pieces& group : join_by_guess(processes_in(std::move(unnamed))))
    runs.emplace_back().programs.push_back({files_of(std::move(group)), true, {}});
  std::stable_sort(runs.begin(), runs.end(),
                   [](const RunFiles& a, const RunFiles& b) { return a.started() < b.started(); });
  return runs;
}

}  // namespace kp
