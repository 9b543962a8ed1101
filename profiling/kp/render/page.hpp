// The pieces of a page's data that reports, diffs and scaling share. page/data.js has their shapes.
#pragma once

#include <functional>

#include "formats/json/writer.hpp"
#include "render/table.hpp"
#include "sections/details.hpp"
#include "sections/plots.hpp"

namespace kp {

// Each writes the keys of an object that is open.
void write_page_table(JsonWriter& json, const Table& whole);
void write_page_plot(JsonWriter& json, const Plot& plot);
void write_page_facts(JsonWriter& json, const PathFacts& facts);

/// A flame graph. Its frames are numbered from 0, and parents come first.
struct PageGraph {
  struct Measure {
    std::string name;
    double whole;  ///< What a search's share is of.
    std::function<double(NodeId)> extent;
    std::function<std::string(NodeId)> text;
  };
  struct Style {
    const char* key;
    const char* phrase;
  };
  struct Frame {
    NodeId parent;
    std::size_t style;
    std::string name;
  };

  std::string title;
  std::string measure_title;
  std::vector<Measure> measures;
  std::vector<Style> styles;
  /// For each frame, what makes it worth its room. A parent's is no less than its children's.
  std::vector<double> weights;
  std::function<Frame(NodeId)> frame;
  /// Called for the heaviest frames, and for `always_detailed`.
  std::function<void(NodeId)> write_details;
  std::vector<NodeId> always_detailed = {};
};
void write_page_graph(JsonWriter& json, const PageGraph& graph);

}  // namespace kp
