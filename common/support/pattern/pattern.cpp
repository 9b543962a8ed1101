#include "support/pattern/pattern.hpp"

#include <limits>
#include <utility>

#include "runtime/base/text.hpp"

namespace kp {
namespace {

constexpr std::uint64_t kMostWork = 20'000'000;
constexpr std::size_t kMostOpenChoices = 1U << 20U;
constexpr std::size_t kMostRememberedPlaces = 1U << 28U;  // A bit each.

struct TooCostly {};

/// Backtracks on a stack of its own. Without back-references, what follows a choice depends on the
/// place alone; so each is tried once at each place, and the work is linear in the label.
class Matcher {
 public:
  Matcher(const PatternProgram& program, std::string_view label)
      : program_(program), label_(label), registers_(program.registers, kNowhere) {
    if (program.has_back_references) return;
    std::size_t places = 0;
    for (const PatternStep& step : program.steps) {
      first_place_.push_back(places);
      if (step.type == Type::try_next || step.type == Type::try_jump) places += label.size() + 1;
    }
    if (places > kMostRememberedPlaces) throw TooCostly{};
    tried_.resize(places);
  }

  /// Whether the steps from `start` reach an `accept`. Recurses only into a look-ahead.
  bool accepts(std::size_t start, std::size_t place) {  // NOLINT(misc-no-recursion)
    const std::size_t outer_choices = choices_.size();
    State state{start, place};
    while (program_.steps[state.step].type != Type::accept) {
      if (++work_ > kMostWork || choices_.size() > kMostOpenChoices) throw TooCostly{};
      if (advance(state)) continue;
      if (choices_.size() == outer_choices) return false;
      state = choices_.back().state;
      undo_notes(choices_.back().notes);
      choices_.pop_back();
    }
    choices_.resize(outer_choices);
    return true;
  }

 private:
  using Type = PatternStep::Type;
  static constexpr std::size_t kNowhere = std::numeric_limits<std::size_t>::max();

  struct State {
    std::size_t step;
    std::size_t place;
  };
  struct Choice {
    State state;
    std::size_t notes;
  };

  bool advance(State& state) {  // NOLINT(misc-no-recursion)
    const std::size_t here = state.step++;
    const auto [type, operand] = program_.steps[here];
    const std::size_t target = here + operand;
    switch (type) {
      case Type::byte:
        return state.place < label_.size() &&
               program_.sets[operand][static_cast<unsigned char>(label_[state.place++])];
      case Type::try_next:
      case Type::try_jump:
        if (was_tried(here, state.place)) return false;
        choices_.push_back(
            {{type == Type::try_next ? target : std::exchange(state.step, target), state.place},
             notes_.size()});
        return true;
      case Type::jump:
        state.step = target;
        return true;
      case Type::note_place:
        if (program_.has_back_references) note(operand, state.place);
        return true;
      case Type::has_advanced:
        return registers_[operand] != state.place;
      case Type::group_again:
        return match_again(registers_[operand], registers_[operand + 1], state.place);
      case Type::at_start:
        return state.place == 0;
      case Type::at_end:
        return state.place == label_.size();
      case Type::at_word_edge:
      case Type::not_at_word_edge:
        return is_word_edge(state.place) == (type == Type::at_word_edge);
      default:
        return looks_ahead(std::exchange(state.step, target), state.place) == (type == Type::ahead);
    }
  }

  bool was_tried(std::size_t step, std::size_t place) {
    if (tried_.empty()) return false;
    const std::size_t index = first_place_[step] + place;
    if (tried_[index]) return true;
    tried_[index] = true;
    if (look_aheads_ > 0) tried_ahead_.push_back(index);
    return false;
  }

  bool looks_ahead(std::size_t start, std::size_t place) {  // NOLINT(misc-no-recursion)
    const std::size_t tried_before = tried_ahead_.size();
    const std::size_t notes_before = notes_.size();
    ++look_aheads_;
    const bool matches = accepts(start, place);
    --look_aheads_;
    // Only failures are worth remembering: the next look must find a success again.
    for (std::size_t i = tried_before; matches && i < tried_ahead_.size(); ++i) {
      tried_[tried_ahead_[i]] = false;
    }
    tried_ahead_.resize(tried_before);
    if (!matches) undo_notes(notes_before);
    return matches;
  }

  void note(std::size_t in_register, std::size_t place) {
    if (notes_.size() > kMostOpenChoices) throw TooCostly{};
    notes_.emplace_back(in_register, std::exchange(registers_[in_register], place));
  }

  void undo_notes(std::size_t kept) {
    for (; notes_.size() > kept; notes_.pop_back()) {
      registers_[notes_.back().first] = notes_.back().second;
    }
  }

  bool match_again(std::size_t first, std::size_t last, std::size_t& place) {
    if (last == kNowhere || last < first) return false;
    const std::string_view text = label_.substr(first, last - first);
    work_ += text.size() / 64;
    return starts_with(label_.substr(std::exchange(place, place + text.size())), text);
  }

  bool is_word_edge(std::size_t place) const {
    return (place > 0 && is_word_byte(label_[place - 1])) !=
           (place < label_.size() && is_word_byte(label_[place]));
  }

  const PatternProgram& program_;
  std::string_view label_;
  std::uint64_t work_ = 0;
  std::vector<Choice> choices_;
  std::vector<std::size_t> registers_;
  std::vector<std::pair<std::size_t, std::size_t>> notes_;  // A register, and what it held.
  std::vector<std::size_t> first_place_;                    // In `tried_`, for each step.
  std::vector<bool> tried_;
  std::vector<std::size_t> tried_ahead_;
  int look_aheads_ = 0;
};

}  // namespace

std::optional<bool> Pattern::matches(std::string_view label) const try {
  return Matcher(program_, label).accepts(0, 0);
} catch (const TooCostly&) {
  return std::nullopt;
}

}  // namespace kp
