#include "steps.hpp"

#include <algorithm>

#include "runtime/kokkos/names.hpp"
#include "support/source/source_places.hpp"

namespace kp::check {
namespace {

std::string regions_round(const Path& path) {
  constexpr std::size_t kMostRegions = 8;
  std::vector<std::string> names;
  for (const Path* outer = path.parent; outer != nullptr; outer = outer->parent) {
    if (outer->kind != Kind::region) continue;
    names.insert(names.begin(), names.size() < kMostRegions ? in_quotes(outer->label()) : "...");
    if (names.size() > kMostRegions) break;
  }
  return names.empty() ? "" : ", in " + joined(names, " / ");
}

std::string capitalised(std::string text) {
  if (!text.empty() && text[0] >= 'a' && text[0] <= 'z')
    text[0] = static_cast<char>(text[0] + 'A' - 'a');
  return text;
}

std::string at_place(const std::string& place) {
  return place.empty() ? "" : ", at " + printable(place);
}

/// Under whatever regions.
std::uint64_t launches_like(const Frame& frame) {
  std::uint64_t count = 0;
  for (const Path& path : frame.thread->paths.all())
    count += path.kind == frame.kind() && path.label() == frame.path->label() ? path.calls : 0;
  return count;
}

}  // namespace

bool is_numbered(const Path& path) {
  return is_kernel(path.kind) && !starts_with(path.label(), "Kokkos::") &&
         path.parent->host_kernel == HostKernel::none && path.parent->kind != Kind::copy;
}

bool is_looking_at_all(const Frame& frame) {
  return is_kernel(frame.kind()) && !starts_with(frame.label(), "Kokkos::View::");
}

Step step_round(const Thread* thread, const Path* place) {
  Step step;
  for (; place != nullptr && place->parent != nullptr; place = place->parent) {
    if (place->kind != Kind::region && place->kind != Kind::fence) step = {thread, place};
  }
  return step;
}

void Steps::begin_look(const Look& look) {
  ++looks_;
  if (!look.is_after) look_before_frame_ = looks_;
}

void Steps::note_look_at_all(const Look& look) {
  look_at_all_ = looks_;
  latest_look_ = {look.frame->thread, look.frame->path, look.launch};
  if (look.launch != 0) latest_launch_ = latest_look_;
  launches_at_look_ = launches_;
  has_unchecked_steps_ = false;
}

std::string Steps::name_of(const Path& path) const {
  return functor_name(readable_name(path, run_.facts.has_mangled_names, CopyNaming::range));
}

std::string Steps::title_of(const Path& path) const {
  if (path.kind == Kind::call) return printable(path.label());
  if (path.kind == Kind::fence) return "the Kokkos graph";
  if (path.copy == nullptr) return "kernel " + in_quotes(name_of(path));
  const auto end_named = [](const std::string& label) {
    return label.empty() ? "a View with no label" : in_quotes(label);
  };
  const CopyRoute& route = *path.copy;
  return formatted("the deep_copy to {} from {}", end_named(route.to_label),
                   route.type == CopyType::fill ? "a value" : end_named(route.from_label));
}

std::string Steps::place_of_event(const Thread& thread, const Path& path) const {
  auto* places = run_.services.find<SourcePlaces>();
  if (places == nullptr || !thread.is_caller()) return {};
  return at_place(places->place_of_stack(places->stack_of_event(), path));
}

std::string Steps::place_of_calls(const std::vector<std::uintptr_t>& calls) const {
  auto* places = run_.services.find<SourcePlaces>();
  return places != nullptr ? printable(places->place_of_calls(calls)) : "";
}

std::string Steps::describe(const Frame& frame, std::uint64_t launch) const {
  const std::uint64_t own = launches_like(frame);
  const std::string number =
      launch != 0 ? formatted("its launch {}, and launch {} of all kernels", own, launch)
                  : formatted("its call {}", own);
  return formatted("{} ({}){}{}", title_of(*frame.named), number, regions_round(*frame.path),
                   place_of_event(*frame.thread, *frame.path));
}

std::string Steps::describe(const Step& step) const {
  auto* places = run_.services.find<SourcePlaces>();
  const bool has_place = places != nullptr && step.thread != nullptr &&
                         (step.thread->is_caller() || run_.facts.fate.is_abrupt);
  return formatted("{}{}{}{}", title_of(*step.path),
                   step.launch != 0 ? formatted(" (launch {} of all kernels)", step.launch) : "",
                   regions_round(*step.path),
                   at_place(has_place ? places->places_of(*step.path) : ""));
}

Fault Steps::fault_in(const Frame& frame, std::uint64_t launch) const {
  Fault fault;
  fault.culprit = name_of(*frame.named);
  fault.details = {"In: " + describe(frame, launch)};
  return fault;
}

Fault Steps::fault_in(const Step& step) const {
  Fault fault;
  if (step.path == nullptr) {
    fault.text = "Host code";
    if (latest_look_.path != nullptr) fault.details = {"After: " + describe(latest_look_)};
    return fault;
  }
  const bool is_graph = step.path->kind == Kind::fence;
  fault.culprit = is_graph ? kGraphName : name_of(*step.path);
  fault.text = capitalised(title_of(*step.path));
  fault.details = {"In: " + describe(step)};
  if (is_graph) {
    fault.details.emplace_back(
        "Kokkos announces neither a graph's kernels nor its end, so host code just after it counts "
        "too.");
  }
  return fault;
}

Fault Steps::blame(const Look& look, std::string_view between, Seen seen) const {
  return seen.look >= (look.is_exact ? look_before_frame_ : look_at_all_)
             ? blame(look, between)
             : blame_since(seen.launches, look);
}

Fault Steps::blame_since(std::uint64_t launch, const Look& look) const {
  Fault fault;
  fault.suspects = {std::max<std::uint64_t>(launch, 1), std::max<std::uint64_t>(launches_, 1)};
  const std::string start = launch == 0 ? "the start" : formatted("launch {}", launch);
  const bool is_before_launch = look.launch != 0 && !look.is_after;
  fault.text = formatted("Something between {} and {}launch {}", start,
                         is_before_launch ? "" : "just after ", launches_);
  if (look.frame != nullptr) {
    fault.details.push_back((look.is_after ? "Found after: " : "Found before: ") +
                            describe(*look.frame, look.launch));
  }
  return fault;
}

Fault Steps::blame(const Look& look, std::string_view between, const Step& earlier) const {
  if (look.is_exact) {
    Fault fault = fault_in(*look.frame, look.launch);
    fault.text = capitalised(title_of(*look.frame->named));
    return fault;
  }
  if (has_unchecked_steps_ || look.is_after || launches_ended(look) > launches_at_look_)
    return blame_since(launches_at_look_, look);
  if (graph_.path != nullptr) return fault_in(graph_);
  Fault fault;
  const bool is_first = earlier.path == nullptr;
  fault.text = formatted("{} {}", between,
                         is_first                ? "before any kernel"
                         : look.frame != nullptr ? "between kernels"
                                                 : "after a kernel");
  if (!is_first) fault.details.push_back("After: " + describe(earlier));
  if (look.frame != nullptr)
    fault.details.push_back("Before: " + describe(*look.frame, look.launch));
  return fault;
}

}  // namespace kp::check
