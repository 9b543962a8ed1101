#include "sections/roofline.hpp"

#include "render/names.hpp"
#include "runtime/base/text.hpp"

namespace kp {
namespace {

constexpr std::size_t kMostDots = 30;
constexpr std::size_t kDotNameWidth = 28;

void write_points(JsonWriter& json, const std::vector<RooflinePoint>& points) {
  std::vector<std::string> names;
  names.reserve(points.size());
  for (const RooflinePoint& it : points) names.push_back(it.label->shown_name);
  names = shortened_apart(names, kDotNameWidth);
  json.key("roofline").objects(points, [&, name = names.begin()](const RooflinePoint& it) mutable {
    json.field("name", *name++).field("node", it.label->node);
    json.field("memory", it.memory.value).field("arithmetic", it.arithmetic.value);
    json.field("area", it.label->work.over(points[0].label->work.value).value);
    json.field(
        "text",
        formatted("{} [{}]: {}, with {} of the peak in memory and {} in arithmetic",
                  printable(it.label->shown_name), it.verdict, text_of(it.label->work, Unit::time),
                  text_of(it.memory, Unit::share), text_of(it.arithmetic, Unit::share)));
  });
}

}  // namespace

void show_roofline(Document& out, const std::vector<RooflinePoint>& kernels) {
  std::vector<RooflinePoint> points;
  for (const RooflinePoint& it : kernels) {
    if (it.memory.is_known() && it.arithmetic.is_known() && points.size() < kMostDots)
      points.push_back(it);
  }
  if (!out.is_page() || points.empty()) return;
  out.figure([&](JsonWriter& json) { write_points(json, points); });
  std::string text =
      "A dot's height is the busiest arithmetic unit's share of its peak, and its area is the "
      "kernel's time. A kernel far below the line waits, or is too small to fill the machine.";
  if (points.size() < kernels.size()) {
    append(text,
           " Of the {} kernels below, the plot has the {} longest whose shares are both known.",
           kernels.size(), points.size());
  }
  out.add(Text::aside, text);
}

}  // namespace kp
