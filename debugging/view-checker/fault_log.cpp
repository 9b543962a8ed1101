#include "fault_log.hpp"

#include <algorithm>
#include <csignal>

#include "formats/check/settings.hpp"

namespace kp::check {

FaultLog::FaultLog(const Run& run, const Steps& steps)
    : run_(run),
      steps_(steps),
      has_own_report_(run.settings.flag(kOwnReport)),
      stops_(run.settings.flag(kStop)) {
  const Process& process = run.process;
  result.identity = {process.run, process.launch, process.program()};
  result.rank = process.rank.value_or(0);
  result.rank_count = process.rank_count.value_or(1);
  result.started = seconds(run.start + run.unix_offset);
  save();
}

void FaultLog::save() {
  result.launches = steps_.launches();
  run_.output.write_file(run_.output.file_name(kResultSuffix), to_json(result), "");
}

bool FaultLog::has_room_for(std::string_view check) {
  constexpr int kMostOfACheck = 5;
  const auto count = std::count_if(result.faults.begin(), result.faults.end(),
                                   [&](const Fault& fault) { return fault.check == check; });
  if (count < kMostOfACheck) return true;
  add_note(formatted("Only the first {} faults of each kind are named.", kMostOfACheck));
  return false;
}

bool FaultLog::is_news(std::string_view check, std::string_view culprit,
                       std::optional<std::string_view> view) {
  const auto is_alike = [&](const Fault& fault) {
    return fault.check == check && fault.culprit == culprit && (!view || fault.view == *view);
  };
  return std::none_of(result.faults.begin(), result.faults.end(), is_alike) && has_room_for(check);
}

void FaultLog::add(Fault fault, bool is_urgent) {
  fault.launch = steps_.launches();
  fault.time = seconds(now() + run_.unix_offset);
  const bool stops = stops_ && result.faults.empty();
  const bool is_alone = !run_.process.is_one_of_many();
  std::string text = formatted("KokkosP: check{}: {}\n",
                               is_alone ? "" : formatted(", rank {}", result.rank), fault.text);
  if (has_own_report_ || is_urgent || stops) {
    for (const std::string& detail : fault.details) append(text, "KokkosP:   {}\n", detail);
  }
  result.faults.push_back(std::move(fault));
  save();
  if (has_own_report_ || is_urgent || stops || is_alone) write_to(stderr, text);
  if (stops) raise(SIGTRAP);
}

void FaultLog::add_note(const std::string& text) {
  if (std::count(result.notes.begin(), result.notes.end(), text) == 0) result.notes.push_back(text);
}

void FaultLog::add_problem(const std::string& text) {
  result.problems.push_back(text);
  save();
  if (has_own_report_ || !run_.process.is_one_of_many())
    run_.warnings.warn("check problem", "{}", text);
}

void FaultLog::finish() {
  result.has_ended = true;
  save();
  if (!has_own_report_) return;
  std::string text = formatted(
      "KokkosP: check: faults found: {}; launches checked: {} of {}; Views checked: {}\n",
      result.faults.size(), result.checked_launches, result.launches, result.checked_views);
  for (const auto& [why, count] : result.skipped) append(text, "KokkosP:   {}: {}\n", why, count);
  for (const std::string& note : result.notes) append(text, "KokkosP:   {}\n", note);
  run_.output.print(text, true);
}

}  // namespace kp::check
