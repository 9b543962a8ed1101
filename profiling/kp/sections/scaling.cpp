// Scaling as a document, and for scripts.
#include <algorithm>

#include "render/csv.hpp"
#include "sections/json_parts.hpp"
#include "sections/plots.hpp"
#include "sections/studies.hpp"

namespace kp {
namespace {

Table whole_run_table(const Scaling& scaling) {
  const bool has_repeats = std::any_of(scaling.points.begin(), scaling.points.end(),
                                       [](const ScalePoint& it) { return it.runs > 1; });
  Table table{"", {{"time", Unit::time}, {"speed-up"}, {"efficiency", Unit::share}}, "size"};
  if (has_repeats)
    table.columns.insert(table.columns.end(),
                         {{"least", Unit::share}, {"most", Unit::share}, {"runs", Unit::count}});
  for (const ScalePoint& it : scaling.points) {
    table.rows.push_back(
        {{it.whole.time, it.whole.speed_up, it.whole.efficiency, it.efficiency_range.first,
          it.efficiency_range.second, static_cast<double>(it.runs)},
         it.size.text()});
  }
  return table;
}

Table loss_table(const Scaling& scaling) {
  Table table{"", {{"lost", Unit::time}}, "size"};
  const std::vector<ScalePoint>& points = scaling.points;
  for (auto it = points.begin() + 1; it != points.end(); ++it)
    table.rows.push_back({{it->whole.loss}, it->size.text()});
  const auto add_column = [&](const char* heading, const auto& loss_at) {
    const auto matters = [&](const ScalePoint& it) {
      return std::abs(loss_at(it).value) > it.whole.time.value / 1e6;
    };
    if (std::none_of(points.begin() + 1, points.end(), matters)) return;
    table.columns.push_back({heading, Unit::time});
    for (std::size_t i = 1; i < points.size(); ++i)
      table.rows[i - 1].figures.emplace_back(loss_at(points[i]));
  };
  for (const PartName& name : kParts)
    add_column(name.heading, [&](const ScalePoint& it) { return it.loss_by_part[name.part]; });
  add_column("uneven ends", [](const ScalePoint& it) { return Amount{it.uneven_ends}; });
  return table;
}

/// The largest size comes first, since a narrow terminal drops the later columns.
Table place_table(const Scaling& scaling, bool of_kernels) {
  const std::vector<ScalePoint>& points = scaling.points;
  Table table{
      "",
      {{"lost", Unit::time}, {"efficiency", Unit::share}, {"speed-up"}, {"time", Unit::time}},
      of_kernels ? "kernel" : "region"};
  for (std::size_t i = points.size() - 1; --i > 0;)
    table.columns.push_back({"on " + points[i].size.text(), Unit::share});
  for (const std::size_t index : scaling.worst_first) {
    const ScalePlace& place = scaling.places[index];
    if (is_kernel(place.kind) != of_kernels) continue;
    const Gain& gain = points.back().places[index];
    Table::Row row{{gain.loss, gain.efficiency, gain.speed_up, gain.time},
                   place.path,
                   brief_text(place.sources)};
    for (std::size_t i = points.size() - 1; --i > 0;)
      row.figures.emplace_back(points[i].places[index].efficiency);
    if (place.kind == Kind::root) std::fill(row.figures.begin() + 1, row.figures.end(), kNoFigure);
    table.rows.push_back(std::move(row));
  }
  return table;
}

Amount value_in(const Gain& gain, const std::string& key) {
  const auto found = gain.measured.find(key);
  return found != gain.measured.end() ? found->second : kUnknown;
}

/// A measure that the whole run does not have is shown where it is greatest.
Table measure_table(const Scaling& scaling) {
  Table table{"", {}, "metric"};
  const std::vector<ScalePoint>& points = scaling.points;
  for (auto it = points.rbegin(); it != points.rend(); ++it)
    table.columns.push_back({it->size.text()});
  for (const auto& entry : scaling.measures) {
    const std::string& key = entry.first;
    const std::vector<Gain>& last = points.back().places;
    const auto greatest =
        std::max_element(last.begin(), last.end(), [&](const Gain& a, const Gain& b) {
          return value_in(a, key).value < value_in(b, key).value;
        });
    const auto place = value_in(points.back().whole, key).is_known() ? 0 : greatest - last.begin();
    Table::Row& row = table.rows.emplace_back();
    row.name = entry.second.heading + (place == 0 ? "" : ", in " + scaling.places[place].path);
    for (auto it = points.rbegin(); it != points.rend(); ++it)
      row.figures.emplace_back(value_in(place == 0 ? it->whole : it->places[place], key),
                               entry.second.unit);
  }
  return table;
}

void write_gain(JsonWriter& json, const Gain& gain) {
  write_amount(json, "time", gain.time);
  write_amount(json, "speedup", gain.speed_up);
  write_amount(json, "efficiency", gain.efficiency);
  json.field("loss", gain.loss).field("estimated", gain.time.basis == Basis::estimated);
  write_values(json, gain.measured);
}

Amount gpus_of(const RunSize& size) {
  return known_if(size.gpus.has_value(), size.gpus.value_or(0));
}

void write_point(JsonWriter& json, const ScalePoint& it) {
  json.field("ranks", it.size.ranks).field("threads", it.size.threads);
  write_amount(json, "gpus", gpus_of(it.size));
  json.field("workers", it.size.workers()).field("runs", it.runs);
  write_gain(json, it.whole);
  json.key("time_range").array(std::array{it.time_range.first, it.time_range.second});
  json.key("efficiency_range")
      .array(std::array{it.efficiency_range.first, it.efficiency_range.second});
  write_account(json, "loss_by_part", it.loss_by_part);
  json.field("uneven_ends", it.uneven_ends);
}

}  // namespace

void show_scaling(Document& out, const Scaling& scaling) {
  out.add(Text::title,
          formatted("{}: {} scaling", scaling.program, scaling.is_weak ? "weak" : "strong"));
  out.add(Text::paragraph, scaling.verdict);
  for (const std::string& note : scaling.notes) out.add(Text::alert, note);
  out.section("study", "");
  out.figure([&](JsonWriter& json) {
    json.key("plots").objects(scaling_plots(scaling),
                              [&](const Plot& it) { write_page_plot(json, it); });
  });
  out.add(Text::heading, "The whole run, by its slowest rank and each size's median run");
  out.add_whole(whole_run_table(scaling));
  out.add(Text::heading, "Time lost against perfect scaling, by the parts of the account");
  out.add_whole(loss_table(scaling));
  if (!scaling.measures.empty()) out.add(Text::heading, "Metrics, per rank");
  out.add_whole(measure_table(scaling));
  for (const bool of_kernels : {false, true}) {
    Table table = place_table(scaling, of_kernels);
    if (table.rows.empty()) continue;
    out.add(Text::heading, formatted("{} on {}", of_kernels ? "Kernels" : "Regions",
                                     scaling.points.back().size.text()));
    out.add_first(std::move(table), "which lose less");
    if (of_kernels) continue;
    out.add(
        Text::aside,
        "A region's loss is without its inner regions, and has of MPI only what every rank spends.",
        2);
  }
}

std::string json_of(const Scaling& scaling) {
  JsonWriter json;
  json.object([&] {
    json.field("format", "kokkos-tools-scaling")
        .field("version", 1)
        .field("program", scaling.program);
    json.field("scaling", scaling.is_weak ? "weak" : "strong").field("verdict", scaling.verdict);
    json.key("notes").array(scaling.notes).key("worst_region");
    scaling.worst_region ? json.value(scaling.places[*scaling.worst_region].path) : json.null();
    json.key("measures").objects(scaling.measures, [&](const auto& it) {
      write_measure(json, it.second);
    });
    json.key("sizes").objects(scaling.points, [&](const ScalePoint& it) { write_point(json, it); });
    json.key("places").objects(scaling.worst_first, [&](std::size_t index) {
      const ScalePlace& place = scaling.places[index];
      write_sources(json.field("path", place.path).field("kind", name_of(place.kind)),
                    place.sources);
      json.key("sizes").objects(scaling.points,
                                [&](const ScalePoint& it) { write_gain(json, it.places[index]); });
    });
  });
  return json.take();
}

std::string csv_of(const Scaling& scaling) {
  std::string headings =
      "program,scaling,ranks,threads,gpus,workers,runs,path,kind,time_s,speedup,efficiency,loss_s,"
      "min_time_s,max_time_s";
  for (const PartName& name : kParts) append(headings, ",loss_{}_s", name.key);
  Csv csv(headings + ",loss_uneven_ends_s");
  for (const ScalePoint& it : scaling.points) {
    const auto add = [&](std::string_view path, std::string_view kind, const Gain& gain) {
      const auto of_the_run = [&](const Amount& figure) {
        return &gain == &it.whole ? figure : kUnknown;
      };
      csv.add_row(scaling.program, scaling.is_weak ? "weak" : "strong", it.size.ranks,
                  it.size.threads, gpus_of(it.size), it.size.workers(), it.runs, path, kind,
                  gain.time, gain.speed_up, gain.efficiency, gain.loss,
                  of_the_run({it.time_range.first}), of_the_run({it.time_range.second}));
      for (const PartName& name : kParts) csv.add(of_the_run(it.loss_by_part[name.part]));
      csv.add(of_the_run({it.uneven_ends}));
      for (const auto& entry : scaling.measures) csv.set(entry.first, value_in(gain, entry.first));
    };
    add("(whole run)", "run", it.whole);
    for (const std::size_t index : scaling.worst_first)
      add(scaling.places[index].path, name_of(scaling.places[index].kind), it.places[index]);
  }
  return csv.text();
}

}  // namespace kp
