#include "studies/unfinished.hpp"

#include <algorithm>
#include <set>

#include "figures/report.hpp"

namespace kp {
namespace {

const Program* only_program_of(const RunsOfASide& side) {
  return side.size() == 1 && side[0].size() == 1 ? side[0].data() : nullptr;
}

bool are_of_one_sound_run(const Program* a, const Program* b) {
  return a != nullptr && b != nullptr && !a->profile->has_failed() && !b->profile->has_failed() &&
         (is_checkpoint_of(*a, *b) || is_checkpoint_of(*b, *a));
}

bool has_finished_run(const RunsOfASide& side) {
  return std::any_of(side.begin(), side.end(), [](const std::vector<Program>& run) {
    return std::any_of(run.begin(), run.end(),
                       [](const Program& it) { return !it.profile->is_partial(); });
  });
}

std::size_t count_commands(const RunsOfASide& side) {
  std::set<std::vector<std::string>> commands;
  for (const std::vector<Program>& run : side) {
    for (const Program& it : run) commands.insert(command_key(it));
  }
  return commands.size();
}

}  // namespace

std::vector<std::string> command_key(const Program& program) {
  std::vector<std::string> key = program.command;
  if (!key.empty()) key[0] = program.name;
  return key;
}

bool is_checkpoint_of(const Program& earlier, const Program& later) {
  const Profile& old = *earlier.profile;
  const Profile& now = *later.profile;
  const double split = run_time_of(earlier).value;
  return old.ending == Occasion::checkpoint && old.pid == now.pid && old.started == now.started &&
         old.ranks.size() == now.ranks.size() && split > 0 && run_time_of(later).value > split;
}

std::vector<Unfinished> take_unfinished(RunsOfASide& before, RunsOfASide& after) {
  if (are_of_one_sound_run(only_program_of(before), only_program_of(after))) return {};
  const bool has_any_finished = has_finished_run(before) || has_finished_run(after);
  // Two lone programs are compared whatever they are called.
  const bool are_lone = count_commands(before) == 1 && count_commands(after) == 1;
  const auto key_of = [&](const Program& it) {
    return are_lone ? std::vector<std::string>() : command_key(it);
  };
  std::vector<Unfinished> unfinished;
  // Some programs never finalize Kokkos. One that did so before has left early, whatever its
  // status.
  std::set<std::vector<std::string>> finalizing;
  for (RunsOfASide* side : {&before, &after}) {
    for (const std::vector<Program>& run : *side) {
      for (const Program& it : run) {
        if (it.profile->ending == Occasion::finalize) finalizing.insert(key_of(it));
      }
    }
    for (std::vector<Program>& run : *side) {
      std::vector<Program> kept;
      for (Program& it : run) {
        const Profile& profile = *it.profile;
        const bool is_whole =
            !profile.has_failed() && !profile.is_partial() &&
            (profile.ending == Occasion::finalize || finalizing.count(key_of(it)) == 0);
        if (!is_whole) unfinished.push_back({side == &after, it});
        if (is_whole || (!has_any_finished && !profile.has_failed() && profile.is_partial()))
          kept.push_back(std::move(it));
      }
      run = std::move(kept);
    }
  }
  return unfinished;
}

}  // namespace kp
