// Steps out of the helpers on each stack, which only all stacks together can show.
#include <algorithm>
#include <set>

#include "runtime/base/text.hpp"
#include "runtime/kokkos/names.hpp"
#include "support/source/binary_file.hpp"
#include "support/source/owners.hpp"
#include "support/source/places.hpp"

namespace kp {
namespace {

using PlaceId = std::size_t;
using FunctionId = std::size_t;
/// Stands for all the places that led to a call of a function; 0 for none.
using CallId = std::size_t;

struct TrailStep {
  PlaceId place;
  FunctionId function;
  std::optional<Body> body;
  CallId call = 0;
};

/// A stack as the user's places, of which the first `skipped` are in helpers.
struct Trail {
  std::vector<TrailStep> steps;
  std::size_t skipped = 0;
  std::set<std::pair<Kind, std::string_view>> labels = {};

  bool has(KindSet kinds) const {
    return std::any_of(labels.begin(), labels.end(),
                       [&](const auto& it) { return contains(kinds, it.first); });
  }
  bool has_caller() const { return skipped + 1 < steps.size(); }
};

/// What is the same for the labels that one line numbers, and for the instances of a template.
std::string family_of(Kind kind, std::string_view label) {
  return without_numbers(is_kernel(kind) ? label.substr(0, label.find('<')) : label);
}

template <class Key, class Numbers>
std::size_t number_of(const Key& key, Numbers& numbers) {
  return numbers.try_emplace(key, numbers.size() + 1).first->second;
}

class Trails {
 public:
  explicit Trails(const Code& code) : code_(code) {}

  void add(const LabelledStack& event) {
    const auto [entry, is_new] = trails_.try_emplace(event.stack);
    entry->second.labels.emplace(event.kind, event.label);
    if (!is_new) return;
    std::vector<TrailStep>& steps = entry->second.steps;
    for (const AddressId address : code_.stacks()[event.stack]) {
      const std::vector<TrailStep>& more = steps_at(address);
      steps.insert(steps.end(), more.begin(), more.end());
    }
    for (std::size_t at = steps.size(); at-- > 1;)
      steps[at - 1].call = number_of(std::pair(steps[at].call, steps[at].place), calls_);
  }

  void leave_helpers() {
    const std::set<PlaceId> authors = places_among_several_kernels();
    std::set<PlaceId> take_labels;
    const auto is_helper = [&](const TrailStep& it) {
      return authors.count(it.place) == 0 &&
             (it.body ? it.body == Body::given : take_labels.count(it.place) != 0);
    };
    std::size_t known = 0;
    do {
      for (auto& [stack, trail] : trails_) {
        while (trail.has_caller() && is_helper(trail.steps[trail.skipped])) ++trail.skipped;
      }
      known = take_labels.size();
      take_labels.merge(places_whose_callers_choose_labels());
    } while (take_labels.size() > known);
  }

  /// A wrapper leads to nothing but MPI. Each call goes to where the callers of its wrappers
  /// differ.
  void leave_mpi_wrappers() {
    std::set<FunctionId> do_more;
    std::map<PlaceId, std::set<PlaceId>> callers;
    // The ways in which a call of a function leads to one of MPI's, which its caller's line would
    // mix.
    std::map<std::pair<CallId, std::string_view>, std::set<std::pair<FunctionId, CallId>>> ways;
    for (const auto& [stack, trail] : trails_) {
      const std::vector<TrailStep>& steps = trail.steps;
      if (trail.has(kKernels | kCopies | kRegions)) {
        for (const TrailStep& step : steps) do_more.insert(step.function);
      }
      if (!trail.has(kCalls)) continue;
      for (std::size_t at = 0; at + 1 < steps.size(); ++at) {
        callers[steps[at].place].insert(steps[at + 1].place);
        ways[{steps[at].call, trail.labels.begin()->second}].emplace(steps[0].function,
                                                                     steps[0].call);
      }
    }
    for (auto& [stack, trail] : trails_) {
      if (!trail.has(kCalls)) continue;
      const std::size_t first = trail.skipped;
      for (std::size_t at = first; at + 1 < trail.steps.size(); ++at) {
        const TrailStep& step = trail.steps[at];
        if (do_more.count(step.function) != 0 || places_[step.place].function.empty() ||
            ways.at({step.call, trail.labels.begin()->second}).size() > 1)
          break;
        if (callers.at(step.place).size() > 1) {
          trail.skipped = at + 1;
        } else if (trail.skipped > first) {
          break;
        }
      }
    }
  }

  std::map<StackId, SourcePlace> ends() const {
    std::map<StackId, SourcePlace> chosen;
    std::map<std::string_view, std::set<std::string_view>> files_by_name;
    for (const auto& [stack, trail] : trails_) {
      if (trail.steps.empty()) continue;
      const SourcePlace& place = places_[trail.steps[trail.skipped].place];
      chosen.emplace(stack, place);
      files_by_name[file_name_of(place.file)].insert(place.file);
    }
    for (auto& [stack, place] : chosen)
      place.shows_folder = files_by_name.at(file_name_of(place.file)).size() > 1;
    return chosen;
  }

 private:
  const std::vector<TrailStep>& steps_at(AddressId address) {
    const auto [known, is_new] = by_address_.try_emplace(address);
    if (!is_new) return known->second;
    std::vector<TrailStep>& steps = known->second;
    for (const SourcePlace& place : places_at(code_, address)) {
      // Where there are no lines, only the address tells a function's calls apart.
      const PlaceId id = place.has_line()
                             ? by_line_.try_emplace(place, places_.size()).first->second
                             : places_.size();
      if (id == places_.size()) places_.push_back(place);
      const std::string function = formatted("{}:{}", place.file, without_scopes(place.function));
      steps.push_back({id, number_of(function, functions_),
                       place.has_line()
                           ? code_.addresses()[address].symbol->lines[steps.size()].body
                           : std::nullopt});
    }
    return steps;
  }

  /// Those of a function that launches kernels from several lines in one call, as a solver does.
  std::set<PlaceId> places_among_several_kernels() const {
    std::map<std::pair<CallId, FunctionId>, std::set<PlaceId>> by_call;
    for (const auto& [stack, trail] : trails_) {
      if (!trail.has(kKernels) || trail.steps.empty()) continue;
      // A helper may also make or fill a View, for which Kokkos has kernels of its own.
      if (!trail.steps[0].body && starts_with(trail.labels.begin()->second, "Kokkos::")) continue;
      for (const TrailStep& step : trail.steps)
        by_call[{step.call, step.function}].insert(step.place);
    }
    std::set<PlaceId> found;
    for (const auto& [call, places] : by_call) {
      if (places.size() > 1) found.insert(places.begin(), places.end());
    }
    return found;
  }

  /// Those that the trails are at now, and that have no label for all of their callers.
  std::set<PlaceId> places_whose_callers_choose_labels() const {
    struct Use {
      std::set<CallId> calls;
      std::map<std::string, std::set<CallId>> calls_by_label;
    };
    std::map<std::pair<PlaceId, Kind>, Use> uses;
    for (const auto& [stack, trail] : trails_) {
      if (!trail.has_caller()) continue;
      const TrailStep& here = trail.steps[trail.skipped];
      for (const auto& [kind, label] : trail.labels) {
        Use& use = uses[{here.place, kind}];
        use.calls.insert(here.call);
        use.calls_by_label[family_of(kind, label)].insert(here.call);
      }
    }
    std::set<PlaceId> found;
    for (const auto& entry : uses) {
      const Use& use = entry.second;
      const auto is_from_all = [&](const auto& it) { return it.second.size() == use.calls.size(); };
      if (std::none_of(use.calls_by_label.begin(), use.calls_by_label.end(), is_from_all))
        found.insert(entry.first.first);
    }
    return found;
  }

  const Code& code_;
  std::vector<SourcePlace> places_;
  std::map<SourcePlace, PlaceId> by_line_;
  std::map<std::string, FunctionId> functions_;
  std::map<std::pair<CallId, PlaceId>, CallId> calls_;
  std::map<AddressId, std::vector<TrailStep>> by_address_;
  std::map<StackId, Trail> trails_;
};

}  // namespace

std::map<StackId, SourcePlace> places_of(const Code& code,
                                         const std::vector<LabelledStack>& events) {
  Trails trails(code);
  for (const LabelledStack& event : events) trails.add(event);
  trails.leave_helpers();
  trails.leave_mpi_wrappers();
  return trails.ends();
}

}  // namespace kp
