// What is worth a user's attention in a report. docs/kp.md gives each rule and its stake.
#pragma once

#include <string>
#include <vector>

#include "figures/report.hpp"
#include "runtime/base/text.hpp"

namespace kp {

struct Place {
  NodeId node;
  double seconds = 0;  ///< At stake there, as a mean per rank; the same for `bytes`.
  double bytes = 0;
  /// Set where the place is not the node itself, but an allocation there.
  const ViewGroup* views = nullptr;
  /// Set where it is only some of the node's places in the source.
  std::optional<SourceList> own_sources = {};
  std::string evidence = {};
  /// A second path that the evidence names, such as the call that waits for this one.
  std::optional<NodeId> other_node = {};

  const SourceList& sources(const ProgramReport& report) const {
    if (own_sources) return *own_sources;
    return views != nullptr ? report.sources.of(*views) : report.sources.of(node);
  }
};

struct Finding {
  std::string title;
  std::string cure;
  std::vector<Place> places = {};  ///< The worst first.
  /// The cure cannot save more, but what it does save was not measured.
  bool is_upper_bound = false;
  bool is_estimate = false;  ///< Also set if the time at a place is one.

  std::string id = {};  ///< Of its rule.
  // These follow from the places.
  std::string evidence = {};
  std::string source = {};  ///< Of the worst place.
  std::string stake = {};   ///< Such as `120 ms, 12.0% of the run`.
  double seconds = 0;       ///< What the cure would save.
  double bytes = 0;
  double share = 0;  ///< Of the run.

  /// With the evidence for it.
  template <class... Args>
  void add(Place place, fmt::format_string<const Args&...> pattern, const Args&... args) {
    places.emplace_back(std::move(place)).evidence = formatted(pattern, args...);
  }
  /// Those that its first few places name, each once.
  std::vector<NodeId> first_nodes() const;
};

/// A rule that would apply to the run, but lacks a measurement.
struct Unjudged {
  std::string id;
  std::string why;
};

struct Findings {
  /// At most one of each kind, the largest stake first. No second is in two of them.
  std::vector<Finding> findings;
  /// Worth knowing, but nothing measurable is at stake.
  std::vector<Finding> remarks;
  std::vector<Unjudged> unjudged;
};

Findings findings_in(const ProgramReport& report);

}  // namespace kp
