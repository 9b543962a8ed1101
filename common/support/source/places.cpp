#include "support/source/places.hpp"

#include <algorithm>
#include <set>

#include "runtime/base/text.hpp"
#include "runtime/kokkos/names.hpp"
#include "support/source/binary_file.hpp"
#include "support/source/resolver.hpp"

namespace kp {
namespace {

using PlaceId = std::size_t;
using Callers = std::vector<PlaceId>;

/// A stack as the user's places, of which the first `skipped` are in helpers.
struct Trail {
  std::vector<PlaceId> places;
  std::size_t skipped = 0;
  std::set<std::pair<Kind, std::string_view>> labels = {};
};

/// What is the same for the instances of one template, which come from one line.
std::string_view family_of(std::string_view label, std::string_view function) {
  const std::size_t lambda = label.find("lambda");
  if (lambda == std::string_view::npos)
    return looks_like_type_name(label) ? label.substr(0, label.find('<')) : label;
  const std::string name(function.substr(function.rfind(':') + 1));
  const bool is_written_here = lambda == label.rfind("lambda") && !name.empty() &&
                               (contains(label, name + '<') || contains(label, name + '('));
  return is_written_here ? "" : label;
}

/// Whether no label comes from all callers. Labels that one of them numbers count as one.
bool callers_choose_label(const std::map<Callers, std::set<std::string_view>>& by_caller) {
  if (by_caller.size() < 2) return false;
  std::set<std::string> numbered;
  for (const auto& [caller, labels] : by_caller) {
    std::set<std::string> shapes;
    for (const std::string_view label : labels) {
      if (std::string shape = without_numbers(label); !shapes.insert(shape).second)
        numbered.insert(std::move(shape));
    }
  }
  std::map<std::string, std::set<const Callers*>> users;
  for (const auto& [caller, labels] : by_caller) {
    for (const std::string_view label : labels) {
      std::string shape = without_numbers(label);
      users[numbered.count(shape) != 0 ? std::move(shape) : std::string(label)].insert(&caller);
    }
  }
  return std::none_of(users.begin(), users.end(),
                      [&](const auto& it) { return it.second.size() == by_caller.size(); });
}

class Trails {
 public:
  explicit Trails(const Code& code) : code_(code) {}

  void add(const LabelledStack& event) {
    const auto [entry, is_new] = trails_.try_emplace(event.stack);
    entry->second.labels.emplace(event.kind, event.label);
    if (!is_new) return;
    for (const AddressId address : code_.stacks()[event.stack]) {
      const std::vector<PlaceId>& more = numbers_at(address);
      entry->second.places.insert(entry->second.places.end(), more.begin(), more.end());
    }
  }

  /// Steps out of the helpers that the trails are in. False if there were none.
  bool leave_helpers() {
    std::map<std::pair<PlaceId, Kind>, std::map<Callers, std::set<std::string_view>>> uses;
    for (const auto& [stack, trail] : trails_) {
      if (trail.skipped + 1 >= trail.places.size()) continue;
      const auto here = trail.places.begin() + static_cast<std::ptrdiff_t>(trail.skipped);
      const Callers callers(here + 1, trail.places.end());
      for (const auto& [kind, label] : trail.labels)
        uses[{*here, kind}][callers].insert(family_of(label, places_[*here].function));
    }
    for (const auto& [use, by_caller] : uses) {
      if (callers_choose_label(by_caller)) helpers_.insert(use.first);
    }
    bool has_moved = false;
    for (auto& [stack, trail] : trails_) {
      for (; trail.skipped + 1 < trail.places.size() &&
             helpers_.count(trail.places[trail.skipped]) != 0;
           ++trail.skipped)
        has_moved = true;
    }
    return has_moved;
  }

  std::map<StackId, SourcePlace> ends() const {
    std::map<StackId, SourcePlace> chosen;
    std::map<std::string_view, std::set<std::string_view>> files_by_name;
    for (const auto& [stack, trail] : trails_) {
      if (trail.places.empty()) continue;
      const SourcePlace& place = places_[trail.places[trail.skipped]];
      chosen.emplace(stack, place);
      files_by_name[file_name_of(place.file)].insert(place.file);
    }
    for (auto& [stack, place] : chosen)
      place.shows_folder = files_by_name.at(file_name_of(place.file)).size() > 1;
    return chosen;
  }

 private:
  const std::vector<PlaceId>& numbers_at(AddressId address) {
    const auto [known, is_new] = by_address_.try_emplace(address);
    if (!is_new) return known->second;
    for (const SourcePlace& place : places_at(code_, address)) {
      // Where there are no lines, only the address tells a function's calls apart.
      const PlaceId id = place.has_line()
                             ? by_line_.try_emplace(place, places_.size()).first->second
                             : places_.size();
      if (id == places_.size()) places_.push_back(place);
      known->second.push_back(id);
    }
    return known->second;
  }

  const Code& code_;
  std::vector<SourcePlace> places_;
  std::map<SourcePlace, PlaceId> by_line_;
  std::map<AddressId, std::vector<PlaceId>> by_address_;
  std::map<StackId, Trail> trails_;
  std::set<PlaceId> helpers_;
};

}  // namespace

std::string SourcePlace::text() const {
  if (has_line()) {
    const std::size_t slash = file.rfind('/');
    const std::size_t start = shows_folder && slash > 0 ? file.rfind('/', slash - 1) : slash;
    return formatted("{}:{}", file.substr(start + 1), line);
  }
  return function.empty() ? formatted("{}+{:#x}", file_name_of(binary), offset) : function;
}

std::vector<SourcePlace> places_at(const Code& code, AddressId id) {
  const Address& address = code.addresses()[id];
  const Symbol symbol = address.symbol.value_or(Symbol{});
  std::vector<SourcePlace> places;
  places.reserve(symbol.lines.size());
  for (const SourceLine& it : symbol.lines) places.push_back({it.file, it.line, it.function});
  if (!places.empty() || owner_of(code, id) != Owner::user) return places;
  if (!symbol.function.empty()) return {{"", 0, symbol.function}};
  return {{"", 0, "", code.binary_of(id).path, address.offset}};
}

std::optional<SourcePlace> innermost_place(const Code& code, StackId stack) {
  std::optional<SourcePlace> without_line;
  for (const AddressId address : code.stacks()[stack]) {
    const std::vector<SourcePlace> places = places_at(code, address);
    if (places.empty()) continue;
    if (places[0].has_line()) return places[0];
    if (!without_line) without_line = places[0];
  }
  return without_line;
}

std::string text_of(const std::vector<SourcePlace>& places) {
  std::vector<std::string> texts;
  texts.reserve(places.size());
  for (const SourcePlace& place : places) {
    const bool is_in_same_file =
        !texts.empty() && place.has_line() && place.file == (&place - 1)->file;
    texts.push_back(is_in_same_file ? std::to_string(place.line) : place.text());
  }
  return joined(texts, ", ");
}

std::map<StackId, SourcePlace> places_of(const Code& code,
                                         const std::vector<LabelledStack>& events) {
  Trails trails(code);
  for (const LabelledStack& event : events) trails.add(event);
  while (trails.leave_helpers()) {
  }
  return trails.ends();
}

}  // namespace kp
