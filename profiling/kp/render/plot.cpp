#include "render/plot.hpp"

#include <algorithm>

#include "runtime/base/clock.hpp"

namespace kp {
namespace {

/// The size of the unit that `value` is shown in, so that ticks are round in that one.
double shown_unit_of(double value, Unit unit) {
  if (unit == Unit::bytes) return std::pow(1024, std::floor(std::log2(std::max(value, 1.0)) / 10));
  return unit != Unit::time || value < 1200 ? 1 : value < 14400 ? 60 : 3600;
}

void write_ticks(JsonWriter& json, std::string_view key, const Axis& axis) {
  json.key(key).array(axis.ticks, [&](const auto& tick) {
    json.tuple([&] {
      json.brief(axis.place_of(tick.first));
      json.value(tick.second);
    });
  });
}

}  // namespace

std::string tick_text(double value, Unit unit) {
  std::string text = text_of({value}, unit);
  const std::size_t point = text.find('.');
  if (point == std::string::npos) return text;
  const std::size_t end = std::min(text.find_first_not_of("0123456789", point + 1), text.size());
  const std::size_t last = text.find_last_not_of('0', end - 1);
  const std::size_t kept = last == point ? point : last + 1;
  return text.erase(kept, end - kept);
}

Axis Axis::linear(double most, Unit unit) {
  if (!(most > 1e-12 && most < 1e30)) return {0, 1, false, {{0, tick_text(0, unit)}}};
  const double shown = shown_unit_of(most, unit);
  const double rough = most / shown / 5;
  const double power = std::pow(10, std::floor(std::log10(rough)));
  const double step = shown * power *
                      (rough <= power       ? 1
                       : rough <= 2 * power ? 2
                       : rough <= 5 * power ? 5
                                            : 10);
  Axis axis;
  for (int tick = 0; tick == 0 || axis.most < most * 0.999999; ++tick) {
    axis.most = tick * step;
    axis.ticks.emplace_back(axis.most, tick_text(axis.most, unit));
  }
  return axis;
}

double Axis::place_of(double value) const {
  const double place = is_logarithmic
                           ? ratio(std::log(std::max(value, least) / least), std::log(most / least))
                           : ratio(value - least, most - least);
  return std::clamp(place, 0.0, 1.0);
}

void write_page_plot(JsonWriter& json, const Plot& plot) {
  constexpr std::array<const char*, 4> kLineStyles{"line", "steps", "dots", "ideal"};
  json.field("title", printable(plot.title)).field("xTitle", plot.x_title);
  write_ticks(json, "xTicks", plot.x);
  write_ticks(json, "yTicks", plot.y);
  json.key("lines").objects(plot.lines, [&](const Plot::Line& line) {
    json.field("name", line.name)
        .field("style", kLineStyles.at(static_cast<std::size_t>(line.style)));
    json.key("points").objects(line.points, [&](const Plot::Point& it) {
      json.key("x").brief(plot.x.place_of(it.x));
      json.key("y").brief(plot.y.place_of(it.y));
      json.field("text", it.text);
      if (!it.range) return;
      json.key("range").array(std::array{it.range->first, it.range->second},
                              [&](double end) { json.brief(plot.y.place_of(end)); });
    });
  });
}

}  // namespace kp
