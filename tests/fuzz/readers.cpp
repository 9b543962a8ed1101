// libFuzzer targets for the readers of our formats. A reader may refuse its input with
// std::runtime_error, and whatever it accepts must be fit to show.
#include <cstdlib>
#include <cstring>
#include <sstream>

#include "formats/profile/profile_json.hpp"
#include "inputs/end_record.hpp"
#include "inputs/flight_record.hpp"
#include "inputs/upgrade.hpp"
#include "runtime/io/settings.hpp"
#include "sections/check.hpp"
#include "sections/data_frames.hpp"
#include "sections/report.hpp"
#include "sections/studies.hpp"
#include "timer_data.hpp"

namespace kp {

void fuzz_check(std::string_view bytes) {
  const check::Result result = check::result_from_json(bytes);
  const CheckSummary summary = summarise_checks({result, result});
  Document out;
  show_verdict(out, summary, false);
  show_coverage(out, summary);
  terminal_text(out, -1);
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
  const Diff diff({{runs[0]}}, {{runs[0]}, {runs[1]}},
                  {0.1, true, {Counted::allocations, Counted::messages}}, {});
  for (const Document::Medium medium : {Document::Medium::text, Document::Medium::page}) {
    std::vector<Document> documents = documents_of(diff, Document(medium, 5));
    show_report(documents.emplace_back(medium, 5), runs[1], {});
    for (const Document& it : documents) it.is_page() ? page_data_of(it) : terminal_text(it, -1);
  }
  const Analysis report(runs[1], {}, Grouping::by_function);
  json_of(report);
  std::vector<std::string> tables = tidy_table_names();
  tables.emplace_back();
  for (const std::string& table : tables) {
    Csv csv = blank_csv(table);
    add_rows(csv, table, report);
    csv.text();
  }
}

void fuzz_profile(std::string_view bytes) {
  std::istringstream in{std::string(bytes)};
  profile_heading_from_json(in);
  show_in_every_way(upgraded_profile(std::string(bytes)));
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
  Document out(Document::Medium::text, 5);
  show_flight_records(out, {read_flight_record(file)});
  terminal_text(out, -1);
  read_flight_record(bytes);
}

void fuzz_position(std::string_view bytes) {
  Program program;
  program.positions.push_back(position_from_json(bytes));
  program.rank_count = program.positions[0].rank_count;
  Document out;
  show_positions(out, program);
  terminal_text(out, -1);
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
