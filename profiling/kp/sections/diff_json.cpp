// A diff for scripts. See docs/file-formats.md.
#include "sections/json_parts.hpp"
#include "sections/studies.hpp"

namespace kp {
namespace {

std::string_view verdict_key(Ruling verdict, bool is_unchecked = false) {
  constexpr std::array<std::string_view, 4> kKeys{"none", "improvement", "too_noisy", "regression"};
  return is_unchecked && verdict != Ruling::regression
             ? "unchecked"
             : kKeys.at(static_cast<std::size_t>(verdict));
}

void write_tallies(JsonWriter& json, const Tally& before, const Tally& after) {
  json.field("before", before.count).field("after", after.count);
  json.field("bytes_before", before.bytes).field("bytes_after", after.bytes);
}

void write_check(JsonWriter& json, const CountCheck& check) {
  json.field("what", name_of(check.what)).field("checked", check.why_unknown.empty());
  if (!check.why_unknown.empty()) {
    json.field("why_not", check.why_unknown);
    return;
  }
  json.field("grew", check.has_grown()).field("varies", check.varies);
  write_tallies(json, check.before, check.after);
  json.key("places").objects(check.places, [&](const CountCheck::Place& it) {
    write_tallies(json.field("path", it.path), it.before, it.after);
    write_sources(json, it.sources);
  });
}

void write_program_diff(JsonWriter& json, const ProgramDiff& diff) {
  const Comparison& comparison = diff.comparison;
  json.field("command", comparison.program)
      .field("verdict", diff.has_unfinished_runs ? "incomplete"
                                                 : verdict_key(diff.verdict, diff.is_unchecked()));
  json.field("runs_before", comparison.runs_before).field("runs_after", comparison.runs_after);
  json.field("more_runs", comparison.more_runs).key("notes").array(comparison.notes);
  json.key("totals").objects(comparison.totals, [&](const Total& it) {
    write_amount(json.field("part", it.key), "before", it.before);
    write_amount(json, "after", it.after);
    json.field("spread_before", it.before_range).field("spread_after", it.after_range);
  });
  json.key("changes").objects(comparison.changes, [&](const Change& it) {
    json.field("what", it.what == Change::What::measure ? it.key : replace_all(it.name, " ", "_"))
        .field("place", it.place);
    write_amount(json, "before", it.before);
    write_amount(json, "after", it.after);
    json.field("verdict", verdict_key(it.judgement.verdict)).field("spread", it.judgement.spread);
    json.field("estimated", it.before.is_estimate() || it.after.is_estimate());
    json.field("unit", kUnitNames.at(static_cast<std::size_t>(it.unit)));
  });
  json.key("counts").objects(diff.counts, [&](const CountCheck& it) { write_check(json, it); });
}

}  // namespace

std::string json_of(const Diff& diff) {
  Ruling worst = Ruling::none;
  for (const ProgramDiff& program : diff.programs) worst = std::max(worst, program.verdict);
  JsonWriter json;
  json.object([&] {
    json.field("format", "kokkos-tools-diff").field("version", 1);
    json.field("verdict", diff.is_incomplete()
                              ? "incomplete"
                              : verdict_key(worst, diff.is_unchecked() || diff.programs.empty()));
    json.key("tolerance");
    diff.rules.judges_times ? json.value(diff.rules.tolerance) : json.null();
    json.key("programs").objects(diff.programs, [&](const ProgramDiff& it) {
      write_program_diff(json, it);
    });
    json.key("only_before").array(diff.only_before).key("only_after").array(diff.only_after);
    json.key("unfinished").objects(diff.unfinished, [&](const Unfinished& it) {
      json.field("side", it.is_after ? "after" : "before").field("folder", it.program.folder);
      json.field("command", joined(it.program.command, " ")).field("cause", cause_of(it));
    });
  });
  return json.take();
}

}  // namespace kp
