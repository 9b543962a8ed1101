// Lines to draw, with their axes worked out.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "figures/report.hpp"
#include "studies/scaling.hpp"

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

Plot trend_plot(const ProgramReport& report, NodeId id);
Plot memory_plot(const ProgramReport& report, const SpaceProfile& space);
std::vector<Plot> scaling_plots(const Scaling& scaling);

}  // namespace kp
