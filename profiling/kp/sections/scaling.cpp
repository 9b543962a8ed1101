// Scaling as a document, and for scripts.
#include <algorithm>

#include "render/csv.hpp"
#include "sections/json_parts.hpp"
#include "sections/views.hpp"

namespace kp {
namespace {

Grid whole_run_grid(const Scaling& scaling) {
  const bool has_repeats = std::any_of(scaling.points.begin(), scaling.points.end(),
                                       [](const ScalePoint& it) { return it.runs > 1; });
  Grid grid{{"time", "speed-up", "efficiency", "size"}};
  if (has_repeats) grid.headings.insert(grid.headings.end() - 1, {"least", "most", "runs"});
  for (const ScalePoint& it : scaling.points) {
    Grid::Row& row = grid.rows.emplace_back(Grid::Row{{}, it.size.text()});
    row.add(it.whole.time, Unit::time);
    row.add(it.whole.speed_up, Unit::number);
    row.add(it.whole.efficiency, Unit::share);
    if (!has_repeats) continue;
    row.add({it.efficiency_range.first}, Unit::share);
    row.add({it.efficiency_range.second}, Unit::share);
    row.add({static_cast<double>(it.runs)}, Unit::count);
  }
  return grid;
}

Grid loss_grid(const Scaling& scaling) {
  Grid grid{{"lost"}};
  const std::vector<ScalePoint>& points = scaling.points;
  for (auto it = points.begin() + 1; it != points.end(); ++it)
    grid.rows.emplace_back(Grid::Row{{}, it->size.text()}).add({it->whole.loss}, Unit::time);
  const auto add_column = [&](const char* heading, const auto& loss_at) {
    const auto matters = [&](const ScalePoint& it) {
      return std::abs(loss_at(it).value) > it.whole.time.value / 1e6;
    };
    if (std::none_of(points.begin() + 1, points.end(), matters)) return;
    grid.headings.emplace_back(heading);
    for (std::size_t i = 1; i < points.size(); ++i)
      grid.rows[i - 1].add(loss_at(points[i]), Unit::time);
  };
  for (const PartName& name : kParts)
    add_column(name.heading, [&](const ScalePoint& it) { return it.loss_by_part[name.part]; });
  add_column("uneven ends", [](const ScalePoint& it) { return Amount{it.uneven_ends}; });
  grid.headings.emplace_back("size");
  return grid;
}

/// The largest size comes first, since a narrow terminal drops the later columns.
Grid place_grid(const Scaling& scaling, bool of_kernels) {
  const std::vector<ScalePoint>& points = scaling.points;
  Grid grid{{"lost", "efficiency", "speed-up", "time"}};
  for (std::size_t i = points.size() - 1; --i > 0;)
    grid.headings.push_back("on " + points[i].size.text());
  grid.headings.emplace_back(of_kernels ? "kernel" : "region");
  for (const std::size_t index : scaling.worst_first) {
    const ScalePlace& place = scaling.places[index];
    if (is_kernel(place.kind) != of_kernels) continue;
    const Gain& gain = points.back().places[index];
    Grid::Row row{{}, place.path, "", 0, brief_text(place.sources)};
    row.add({gain.loss}, Unit::time);
    row.add(gain.efficiency, Unit::share);
    row.add(gain.speed_up, Unit::number);
    row.add(gain.time, Unit::time);
    for (std::size_t i = points.size() - 1; --i > 0;)
      row.add(points[i].places[index].efficiency, Unit::share);
    if (place.kind == Kind::root) std::fill(row.cells.begin() + 1, row.cells.end(), "");
    grid.rows.push_back(std::move(row));
  }
  return grid;
}

void write_gain(JsonWriter& json, const Gain& gain) {
  write_amount(json, "time", gain.time);
  write_amount(json, "speedup", gain.speed_up);
  write_amount(json, "efficiency", gain.efficiency);
  json.field("loss", gain.loss).field("estimated", gain.time.is_known() && gain.time.is_estimate());
}

void write_point(JsonWriter& json, const ScalePoint& it) {
  json.field("ranks", it.size.ranks).field("threads", it.size.threads).field("gpus", it.size.gpus);
  json.field("workers", it.size.workers()).field("runs", it.runs);
  write_gain(json, it.whole);
  json.key("time_range").array(std::array{it.time_range.first, it.time_range.second});
  json.key("efficiency_range")
      .array(std::array{it.efficiency_range.first, it.efficiency_range.second});
  write_account(json, "loss_by_part", it.loss_by_part);
  json.field("uneven_ends", it.uneven_ends);
}

}  // namespace

Document document_of(const Scaling& scaling, std::size_t rows) {
  using Role = Document::Type;
  Document document;
  document.add(Role::title,
               formatted("{}: {} scaling", scaling.program, scaling.is_weak ? "weak" : "strong"));
  document.add(Role::paragraph, scaling.verdict);
  for (const std::string& note : scaling.notes) document.add(Role::alert, note);
  document.add(Role::heading, "The whole run, by its slowest rank and each size's median run");
  document.add(whole_run_grid(scaling));
  document.add(Role::heading, "Time lost against perfect scaling, by the parts of the account");
  document.add(loss_grid(scaling));
  for (const bool of_kernels : {false, true}) {
    Grid grid = place_grid(scaling, of_kernels);
    if (grid.rows.empty()) continue;
    document.add(Role::heading, formatted("{} on {}", of_kernels ? "Kernels" : "Regions",
                                          scaling.points.back().size.text()));
    document.add(std::move(grid), rows, "which lose less");
    if (!of_kernels)
      document.add(Role::aside,
                   "A region's loss is without its inner regions, and has of MPI only what every "
                   "rank spends.");
  }
  return document;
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
  std::string out =
      "program,scaling,ranks,threads,gpus,workers,runs,path,kind,time_s,speedup,efficiency,loss_s,"
      "min_time_s,max_time_s";
  for (const PartName& name : kParts) append(out, ",loss_{}_s", name.key);
  out += ",loss_uneven_ends_s\n";
  for (const ScalePoint& it : scaling.points) {
    const auto add = [&](std::string_view path, std::string_view kind, const Gain& gain) {
      out += csv_cells(scaling.program, scaling.is_weak ? "weak" : "strong", it.size.ranks,
                       it.size.threads, it.size.gpus, it.size.workers(), it.runs, path, kind,
                       gain.time, gain.speed_up, gain.efficiency, gain.loss);
    };
    add("(whole run)", "run", it.whole);
    append(out, ",{}", csv_cells(it.time_range.first, it.time_range.second));
    for (const PartName& name : kParts) append(out, ",{}", csv_cell(it.loss_by_part[name.part]));
    append(out, ",{}\n", it.uneven_ends);
    for (const std::size_t index : scaling.worst_first) {
      add(scaling.places[index].path, name_of(scaling.places[index].kind), it.places[index]);
      append(out, "{}\n", std::string(kParts.size() + 3, ','));
    }
  }
  return out;
}

}  // namespace kp
