#include "figures/hot_spots.hpp"

#include <algorithm>
#include <map>

#include "figures/ranking.hpp"
#include "runtime/base/text.hpp"
#include "support/source/binary_file.hpp"
#include "support/source/resolver.hpp"

namespace kp {
namespace {

/// A stack as its author would read it.
struct Reading {
  std::string function;
  std::vector<std::string> callers = {};
  std::optional<SourcePlace> source = {};
  bool is_in_library = false;
  bool is_io = false;
};

std::string function_at(const Code& code, AddressId id) {
  const std::optional<Symbol>& symbol = code.addresses()[id].symbol;
  return symbol ? symbol->function : "";
}

/// A library names only its public functions, so the one that was entered stands for its helpers.
std::string innermost_name(const Code& code, const Stack& stack) {
  const std::uint32_t binary = code.addresses()[stack[0]].binary;
  for (const AddressId id : stack) {
    if (code.addresses()[id].binary != binary) break;
    if (std::string name = function_at(code, id); !name.empty()) return name;
    if (owner_of(code, id) == Owner::user) break;
  }
  return formatted("(in {})", file_name_of(code.binary_of(stack[0]).path));
}

constexpr const char* kToolsFunction = "(the tools)";

Reading reading_of(const Code& code, Stack stack) {
  constexpr std::size_t kMostCallers = 4;
  // Our wrappers of the C library's calls only pass them on.
  const auto wrappers = std::remove_if(stack.begin(), stack.end(), [&](AddressId id) {
    return starts_with(file_name_of(code.binary_of(id).path), "libkp_process_preload");
  });
  const bool is_io = wrappers != stack.end();
  stack.erase(wrappers, stack.end());
  if (stack.empty()) return is_io ? Reading{kToolsFunction, {}, {}, true} : Reading{};
  const auto is_ours = [&](AddressId id) { return owner_of(code, id) == Owner::tools; };
  if (std::any_of(stack.begin(), stack.end(), is_ours)) return {kToolsFunction, {}, {}, true};
  Reading reading{innermost_name(code, stack)};
  // A library's public name for a function that it picks by processor is in none of its frames.
  if (const auto& caller = code.addresses()[stack.back()].symbol; caller && !caller->callee.empty())
    reading.function = caller->callee;
  reading.is_io = is_io;
  std::vector<std::string> functions;
  for (const AddressId id : stack) {
    const std::vector<SourcePlace> places = places_at(code, id);
    if (id == stack[0]) reading.is_in_library = places.empty();
    // Of a library's frames, only the one that the user called says much.
    if (places.empty() && !reading.source && !function_at(code, id).empty())
      functions = {function_at(code, id)};
    for (const SourcePlace& place : places) {
      if (!reading.source) reading.source = place;
      if (!place.function.empty() && (functions.empty() || functions.back() != place.function))
        functions.push_back(place.function);
    }
  }
  // What is inlined into a symbol of the user's counts as that symbol, as in other profilers.
  auto first = std::find(functions.begin(), functions.end(), reading.function);
  first = first != functions.end() ? first + 1 : functions.begin();
  for (; first != functions.end() && reading.callers.size() < kMostCallers; ++first)
    reading.callers.push_back(*first);
  return reading;
}

template <class Key>
const Key& largest_in(const std::map<Key, double>& times) {
  return std::max_element(times.begin(), times.end(),
                          [](const auto& a, const auto& b) { return a.second < b.second; })
      ->first;
}

class FunctionSums {
 public:
  void add(const Spot& spot, const Reading& reading, double time) {
    // Time in system calls is the calling function's, where that is known.
    const bool is_named = !reading.function.empty();
    const Activity activity =
        is_named && spot.activity == Activity::in_system ? Activity::running : spot.activity;
    Sum& sum = sums_[{spot.node, is_named ? reading.function : "(unknown)", activity}];
    sum.time += time;
    sum.in_io += reading.is_io ? time : 0;
    sum.ways[reading.callers][reading.source] += time;
    sum.callers[reading.callers] += time;
  }

  std::vector<HotFunction> hottest_first() const {
    std::vector<HotFunction> all;
    for (const auto& [key, sum] : sums_) {
      const auto& [node, name, activity] = key;
      const std::vector<std::string>& callers = largest_in(sum.callers);
      all.push_back({node, activity == Activity::spinning ? "OpenMP" : name, activity, sum.time,
                     callers, largest_in(sum.ways.at(callers)), sum.in_io > sum.time / 2});
    }
    sort_largest_first(all, [](const HotFunction& it) { return it.time; });
    return all;
  }

 private:
  struct Sum {
    double time = 0;
    double in_io = 0;
    std::map<std::vector<std::string>, double> callers;
    std::map<std::vector<std::string>, std::map<std::optional<SourcePlace>, double>> ways;
  };

  std::map<std::tuple<NodeId, std::string, Activity>, Sum> sums_;
};

class KernelSums {
 public:
  explicit KernelSums(const CallTree& tree) : tree_(tree), labels_(tree.label_numbers()) {}

  void add(const Spot& spot, const Reading& reading, double time) {
    std::string callee = reading.is_in_library ? reading.function : "";
    if (reading.function.empty())
      callee = spot.activity == Activity::in_system ? "(the system)" : "(unknown)";
    sum_of(spot.node).lines[{reading.source, callee}] += time;
  }

  void add_work(NodeId id, const std::vector<double>& by_thread, double ranks) {
    HotKernel& kernel = sum_of(id).kernel;
    kernel.time += tree_[id].time / ranks;
    kernel.work_by_thread.resize(std::max(kernel.work_by_thread.size(), by_thread.size()));
    for (std::size_t number = 0; number < by_thread.size(); ++number)
      kernel.work_by_thread[number] += by_thread[number] / ranks;
  }

  std::vector<HotKernel> hottest_first() const {
    std::vector<HotKernel> all;
    for (const auto& [label, sum] : sums_) {
      HotKernel& kernel = all.emplace_back(sum.kernel);
      for (const auto& [line, time] : sum.lines) {
        kernel.lines.push_back({line.first, line.second, time});
        kernel.cpu_time += time;
      }
      sort_largest_first(kernel.lines, [](const HotLine& it) { return it.time; });
    }
    sort_largest_first(all, [](const HotKernel& it) { return it.cpu_time; });
    return all;
  }

 private:
  struct Sum {
    HotKernel kernel;
    std::map<std::pair<std::optional<SourcePlace>, std::string>, double> lines;
  };

  Sum& sum_of(NodeId id) {
    const auto [entry, is_new] = sums_.try_emplace(labels_[id]);
    if (is_new) entry->second.kernel.node = id;
    return entry->second;
  }

  const CallTree& tree_;
  std::vector<NodeId> labels_;
  std::map<NodeId, Sum> sums_;
};

}  // namespace

HotSpots::HotSpots(const Profile& profile)
    : is_sampled(profile.code.sample_period > 0),
      period(profile.code.sample_period / static_cast<double>(profile.ranks.size())) {
  if (!is_sampled) return;
  const Code& code = profile.code.code;
  const auto ranks = static_cast<double>(profile.ranks.size());
  std::vector<std::optional<Reading>> readings(code.stacks().size());
  FunctionSums on_launchers;
  FunctionSums on_others;
  KernelSums in_kernels(profile.tree);
  for (const auto& [spot, time] : profile.code.samples) {
    const Node& node = profile.tree[spot.node];
    std::optional<Reading>& reading = readings[spot.stack];
    if (!reading) reading = reading_of(code, code.stacks()[spot.stack]);
    const bool is_idle = spot.activity == Activity::spinning;
    if (node.kind == Kind::region || node.kind == Kind::root) {
      if (spot.is_on_launcher || !is_idle)
        (spot.is_on_launcher ? on_launchers : on_others).add(spot, *reading, time / ranks);
    } else if (is_host_kernel(node) && !is_idle) {
      in_kernels.add(spot, *reading, time / ranks);
    }
  }
  for (const auto& [id, work] : profile.code.work_by_thread) in_kernels.add_work(id, work, ranks);
  functions = on_launchers.hottest_first();
  functions_of_other_threads = on_others.hottest_first();
  kernels = in_kernels.hottest_first();
}

std::pair<const HotFunction*, double> HotSpots::foremost_in(NodeId id) const {
  const HotFunction* hottest = nullptr;
  double all = 0;
  for (const HotFunction& it : functions) {
    if (it.node != id || it.name == kToolsFunction || it.is_io) continue;
    if (hottest == nullptr) hottest = &it;
    all += it.time;
  }
  if (hottest == nullptr || hottest->time < all / 5 || !can_divide(all)) return {};
  return {hottest, hottest->time / all};
}

std::string_view suffix_for(Activity activity) {
  constexpr std::array<std::string_view, 4> kSuffixes{"", " (in the system)", " (blocked)",
                                                      " (waiting for threads)"};
  return kSuffixes.at(static_cast<std::size_t>(activity));
}

}  // namespace kp
