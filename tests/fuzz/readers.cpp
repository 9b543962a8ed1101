// libFuzzer targets for the readers of our formats. A reader may refuse its input with
// std::runtime_error, and whatever it accepts must be fit to show.
#include <cstdlib>
#include <cstring>
#include <sstream>

#include "formats/profile/profile_json.hpp"
#include "inputs/end_record.hpp"
#include "inputs/flight_record.hpp"
#include "runtime/io/settings.hpp"
#include "sections/check.hpp"
#include "sections/data_frames.hpp"
#include "sections/views.hpp"
#include "timer_data.hpp"

namespace kp {

void fuzz_check(std::string_view bytes) {
  const check::Result result = check::result_from_json(bytes);
  const CheckSummary summary = summarise_checks({result, result});
  Terminal terminal(-1);
  show_faults(terminal, summary);
  show_coverage(terminal, summary);
}

void fuzz_dat(std::string_view bytes) {
  TimerData data = from_dat(bytes);
  data.combine();
  to_table(data, {',', true, false});
  to_json(data);
  if (from_dat(to_dat(data)).entries.size() != data.entries.size()) std::abort();
}

static void show_in_every_way(Profile profile) {
  std::vector<Program> runs(1);
  runs[0].profile = std::move(profile);
  runs.emplace_back(runs[0]).profile->merge(*runs[0].profile);
  const ProgramReport report(runs[1]);
  Terminal terminal(-1);
  show_report(terminal, runs[1], {}, 5);
  const Diff diff({{runs[0]}}, {runs}, {0.1, true, {Counted::allocations, Counted::messages}});
  show_document(terminal, document_of(diff, 5));
  page_data_of(diff);
  for (const std::string& table : tidy_table_names()) tidy_rows(table, report);
  csv_rows_of(report);
  json_of(report);
  page_data_of(report);
}

void fuzz_profile(std::string_view bytes) {
  std::istringstream in{std::string(bytes)};
  profile_heading_from_json(in);
  show_in_every_way(profile_from_json(bytes));
}

void fuzz_end(std::string_view bytes) { show_in_every_way(read_end_record(bytes).profile); }

// A real file is too large to mutate well, so the input also stands for each part of one.
void fuzz_flight(std::string_view bytes) {
  std::string file(sizeof(flight::WholeFile), '\0');
  for (const std::size_t at :
       {sizeof(flight::File), offsetof(flight::File, blocks), offsetof(flight::File, threads),
        offsetof(flight::File, spaces), flight::kMagic.size() + sizeof(flight::kVersion)}) {
    bytes.copy(&file[at], std::min(bytes.size(), file.size() - at));
  }
  flight::kMagic.copy(file.data(), flight::kMagic.size());
  Terminal terminal(-1);
  show_flight_records(terminal, {read_flight_record(file)}, 1, 5);
  read_flight_record(bytes);
}

void fuzz_position(std::string_view bytes) {
  Program program;
  program.positions.push_back(position_from_json(bytes));
  program.rank_count = program.positions[0].rank_count;
  Terminal terminal(-1);
  show_positions(terminal, program, 5);
}

void fuzz_settings(std::string_view bytes) {
  const std::string text(bytes.substr(0, bytes.find('\0')));
  Warnings warnings;
  warnings.mute();
  Settings settings(warnings);
  settings.set_arguments(split(text, " "));
  settings.stray_argument(common_settings());
  using Type = Setting::Type;
  for (const Setting& setting :
       {kRanks, kGlobalFences, kCheckpoint, Setting("A", Type::integer, "1", ""),
        Setting("B", Type::percent, "1", "").as_bare_word()}) {
    setenv(setting.variable, text.c_str(), 1);
    const std::optional<double> value =
        setting.type == Type::text ? std::nullopt : settings.number(setting);
    if (value && (*value < setting.least || *value > setting.most)) std::abort();
    settings.text(setting);
  }
}

}  // namespace kp
