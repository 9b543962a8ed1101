// The page, and its flame graph. page/data.js has the shapes of their data.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "figures/amount.hpp"
#include "formats/json/writer.hpp"

namespace kp {

/// Each has a name and a text.
using PathFacts = std::vector<std::pair<std::string, std::string>>;
void write_page_facts(JsonWriter& json, const PathFacts& facts);

/// A flame graph. Its frames are numbered from 0, and parents come first.
struct PageGraph {
  using Id = std::uint32_t;
  struct Measure {
    std::string name;
    double whole;            ///< What a search's share is of.
    std::string whole_name;  ///< Such as `the run`.
    std::function<Amount(Id)> extent;
    std::function<std::string(Id)> text;
  };
  struct Style {
    const char* key;
    std::string phrase;
    const char* sign = "";  ///< Comes before a frame's name, for those who cannot tell colours.
  };
  struct Frame {
    Id parent;
    std::size_t style;
    std::string name;
    /// The measure on whose clock its work was done.
    std::size_t measure;
  };

  std::string title;
  std::string measure_title;
  std::vector<Measure> measures;
  std::vector<Style> styles;
  /// For each frame, what makes it worth its room. A parent's is no less than its children's.
  std::vector<double> weights;
  /// The graph opens on the root's measure.
  std::function<Frame(Id)> frame;
  /// Called for the heaviest frames, and for `always_detailed`.
  std::function<void(Id)> write_details;
  std::vector<Id> always_detailed = {};
};
void write_page_graph(JsonWriter& json, const PageGraph& graph);

/// From the data of each of its documents.
std::string page_of(const std::vector<std::string>& documents);
/// Whether a file that starts with `text` is a page of ours.
bool is_a_page(std::string_view text);

}  // namespace kp
