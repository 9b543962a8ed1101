#include "sections/plots.hpp"

#include <algorithm>
#include <cmath>

#include "render/names.hpp"
#include "runtime/base/text.hpp"

namespace kp {
namespace {

Axis run_axis(const ProgramReport& report) {
  const double end = report.tree[kRoot].rank_time.max;
  Axis axis = Axis::linear(end, Unit::time);
  if (end > 0 && axis.most > end) axis.ticks.pop_back();
  axis.most = end;
  return axis;
}

Axis size_axis(const Scaling& scaling) {
  Axis axis{scaling.points.front().size.workers(), scaling.points.back().size.workers(), true};
  for (const ScalePoint& it : scaling.points) {
    const double workers = it.size.workers();
    if (axis.ticks.empty() ||
        axis.place_of(workers) - axis.place_of(axis.ticks.back().first) > 0.07)
      axis.ticks.emplace_back(workers, count_text(workers));
  }
  return axis;
}

Plot::Line gain_line(const Scaling& scaling, std::optional<std::size_t> place, bool is_speed_up) {
  Plot::Line line{place ? shortened(scaling.places[*place].path, 48) : "whole run",
                  Plot::Style::dots};
  for (const ScalePoint& it : scaling.points) {
    const Gain& gain = place ? it.places[*place] : it.whole;
    if (!gain.efficiency.is_known()) continue;
    const double factor =
        is_speed_up ? it.size.workers() / scaling.points.front().size.workers() : 1;
    line.points.push_back(
        {it.size.workers(), factor * gain.efficiency.value,
         formatted("{} on {}: {}, speed-up {}, {} efficient", line.name, it.size.text(),
                   text_of(gain.time, Unit::time), text_of(gain.speed_up, Unit::number),
                   text_of(gain.efficiency, Unit::share))});
    if (!place)
      line.points.back().range = {factor * it.efficiency_range.first,
                                  factor * it.efficiency_range.second};
  }
  return line;
}

}  // namespace

Plot trend_plot(const ProgramReport& report, NodeId id) {
  const Trend& trend = report.trends.at(id);
  const Series& series = trend.series;
  Plot::Line line{"mean", Plot::Style::line};
  std::vector<double> means;
  for (const std::size_t index : series.filled()) {
    const CallSlice& it = series.slices()[index];
    means.push_back(it.each());
    line.points.push_back({(series.start_of(index) + series.start_of(index + 1)) / 2, it.each(),
                           formatted("At {}: {} x {} ({} to {})", time_text(series.start_of(index)),
                                     count_text(static_cast<double>(it.calls) / trend.ranks),
                                     time_text(it.each()), time_text(it.least), time_text(it.most)),
                           std::pair(it.least, it.most)});
  }
  const bool is_sampled = report.paths[id].work.is_estimate();
  // A few very slow calls would press the line flat, so they go off the top.
  std::sort(means.begin(), means.end());
  const double high_mean = means[means.size() * 4 / 5];
  return {"Time per call",
          formatted("Time per {}call{}, over the run", is_sampled ? "sampled " : "",
                    trend.clock == Clock::device ? " on the device" : ""),
          run_axis(report),
          Axis::linear(std::min(series.sum().most, 1.5 * high_mean), Unit::time),
          {std::move(line)}};
}

Plot memory_plot(const ProgramReport& report, const SpaceProfile& space) {
  Plot::Line line{"live", Plot::Style::steps, {{0, 0, "At the start"}}};
  for (const MemoryPoint& point : space.peak.timeline) {
    const auto bytes = static_cast<double>(point.bytes);
    line.points.push_back(
        {point.time, bytes, formatted("At {}: {}", time_text(point.time), bytes_text(bytes))});
  }
  const Axis run = run_axis(report);
  line.points.push_back(
      {run.most, line.points.back().y, "At the end: " + bytes_text(line.points.back().y)});
  return {"Live in " + space.name,
          "Bytes, over the run",
          run,
          Axis::linear(static_cast<double>(space.peak.bytes), Unit::bytes),
          {std::move(line)}};
}

std::vector<Plot> scaling_plots(const Scaling& scaling) {
  const Axis sizes = size_axis(scaling);
  const double growth = sizes.most / sizes.least;
  const char* workers = scaling.points.back().size.gpus >= scaling.points.back().size.ranks
                            ? "GPUs"
                            : "Ranks times threads";
  Plot speed_up{scaling.is_weak ? "Scaled speed-up" : "Speed-up",
                workers,
                sizes,
                {1, growth, true},
                {gain_line(scaling, std::nullopt, true)}};
  Plot efficiency{"Efficiency, with the regions that lose most",
                  workers,
                  sizes,
                  {},
                  {gain_line(scaling, std::nullopt, false)}};
  const bool has_regions =
      std::any_of(scaling.places.begin(), scaling.places.end(),
                  [](const ScalePlace& it) { return it.kind == Kind::region; });
  if (!has_regions) efficiency.title = "Efficiency, with the kernels that lose most";
  for (const std::size_t place : scaling.worst_first) {
    const Kind kind = scaling.places[place].kind;
    if (efficiency.lines.size() < 5 && (has_regions ? kind == Kind::region : is_kernel(kind)))
      efficiency.lines.push_back(gain_line(scaling, place, false));
  }

  Axis& gains = speed_up.y;
  for (const Plot::Point& it : speed_up.lines[0].points) {
    gains.least = std::min(gains.least, std::max(it.range->first, 1.0 / 64));
    gains.most = std::max(gains.most, std::min(it.range->second, 4 * growth));
  }
  const auto first = static_cast<int>(std::floor(std::log2(gains.least) + 1e-9));
  const auto last = static_cast<int>(std::ceil(std::log2(gains.most) - 1e-9));
  gains = {std::ldexp(1, first), std::ldexp(1, last), true};
  for (int power = first; power <= last; power += 1 + (last - first) / 8)
    gains.ticks.emplace_back(std::ldexp(1, power), formatted("{:g}", std::ldexp(1, power)));
  double highest = 1;
  for (const Plot::Line& line : efficiency.lines) {
    for (const Plot::Point& it : line.points) highest = std::max(highest, std::min(it.y, 3.0));
  }
  efficiency.y = Axis::linear(highest, Unit::share);
  speed_up.lines.push_back(
      {"perfect", Plot::Style::ideal, {{sizes.least, 1, ""}, {sizes.most, growth, ""}}});
  efficiency.lines.push_back(
      {"perfect", Plot::Style::ideal, {{sizes.least, 1, ""}, {sizes.most, 1, ""}}});
  return {speed_up, efficiency};
}

}  // namespace kp
