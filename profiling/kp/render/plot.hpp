// Lines to draw, with their axes worked out.
#pragma once

#include <optional>
#include <vector>

#include "formats/json/writer.hpp"
#include "render/units.hpp"

namespace kp {

struct Axis {
  /// From zero to at least `most`, with round ticks.
  static Axis linear(double most, Unit unit);

  /// From 0 to 1; a value beyond an end is at that end.
  double place_of(double value) const;

  double least = 0;
  double most = 1;
  bool is_logarithmic = false;
  std::vector<std::pair<double, std::string>> ticks = {};
};

struct Plot {
  struct Point {
    double x;
    double y;
    std::string text;
    std::optional<std::pair<double, double>> range = {};
  };
  enum class Style : std::uint8_t { line, steps, dots, ideal };
  struct Line {
    std::string name;
    Style style;
    std::vector<Point> points = {};
  };

  std::string title;
  std::string x_title;
  Axis x;
  Axis y;
  std::vector<Line> lines;
};

/// `2 ms` for `2.00 ms`.
std::string tick_text(double value, Unit unit);
/// For the page, as the keys of an object that is open.
void write_page_plot(JsonWriter& json, const Plot& plot);

}  // namespace kp
