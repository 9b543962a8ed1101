// Kernels, copies and MPI calls under the user's functions that called them.
#pragma once

#include "figures/report.hpp"

namespace kp {

/// The outermost first, and down to the one that holds `place`: the helpers below say nothing.
std::vector<std::string> callers_on(const Code& code, StackId stack, const SourcePlace& place);

/// The functions are the regions of a call tree, and have only the time of what is below them.
struct FunctionTree {
  explicit FunctionTree(const ProgramReport& report);

  /// The function or call as means per rank.
  Figures figures_of(const Totals& totals) const;

  CallTree tree;  ///< Its device times include the children's, and its totals are sums over ranks.
  std::vector<SourceList> sources;  ///< Of the calls.
  std::vector<NodeId> origins;      ///< For a call, one of its paths in the report.

 private:
  void add(NodeId origin, const std::vector<std::string>& callers, const SiteTimes& times,
           const SourceList& places);

  const ProgramReport& report_;
};

inline std::string_view kind_in_function_tree(const Node& node) {
  return node.kind == Kind::region ? "function" : name_of(node.kind);
}

}  // namespace kp
