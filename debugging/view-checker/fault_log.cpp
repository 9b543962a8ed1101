#include "fault_log.hpp"

#include <unistd.h>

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
  result.host = process.host;
  result.pid = process.id;
  result.parent = getppid();
  result.started = seconds(run.start + run.unix_offset);
}

void FaultLog::save() {
  result.launches = steps_.launches();
  is_saved_ = run_.output.write_file(run_.output.file_name(kResultSuffix), to_json(result), "");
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
  result.faults.push_back(std::move(fault));
  save();
  const bool is_told_whole = has_own_report_ || is_urgent || stops || !is_saved_;
  for (const std::string& detail : result.faults.back().details) {
    if (is_told_whole) append(text, "KokkosP:   {}\n", detail);
  }
  // A launcher may kill the whole job, with `kp check`, before there is a summary.
  if (is_told_whole || is_alone || result.faults.size() == 1) write_to(stderr, text);
  if (stops) raise(SIGTRAP);
}

bool FaultLog::has_room_for_remark() const {
  constexpr std::size_t kMostRemarks = 5;
  return result.remarks.size() < kMostRemarks;
}

void FaultLog::add_remark(const std::string& text) {
  if (has_room_for_remark()) result.remarks.push_back(text);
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
  if (!has_own_report_ && is_saved_) return;
  std::string text = formatted(
      "KokkosP: check: faults found: {}; launches checked: {} of {}; Views checked: {}\n",
      result.faults.size(), result.checked_launches, result.launches, result.checked_views);
  for (const auto& [why, count] : result.skipped) append(text, "KokkosP:   {}: {}\n", why, count);
  if (result.races) {
    for (const std::string& line : result.races->sentences()) append(text, "KokkosP:   {}\n", line);
  }
  for (const std::string& note : result.notes) append(text, "KokkosP:   {}\n", note);
  for (const std::string& it : result.remarks) append(text, "KokkosP:   Remark: {}\n", it);
  append(text, "KokkosP:   Sought: {}. Not sought: {}.\n", joined(result.sought, "; "),
         joined(result.not_sought, "; "));
  if (has_own_report_) return run_.output.print(text, true);
  write_to(stderr, text);
}

}  // namespace kp::check
