#include "support/pattern/pattern_program.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <locale>
#include <optional>
#include <stdexcept>
#include <utility>

#include "runtime/base/text.hpp"

namespace kp {
namespace {

using Steps = std::vector<PatternStep>;
using StepType = PatternStep::Type;

constexpr std::size_t kLongestPattern = 8192;
constexpr std::size_t kMostSteps = 300'000;
constexpr int kDeepestGroup = 500;  // The parser recurses on groups, and on nothing else.

ByteSet bytes_of_class(std::ctype_base::mask mask) {
  const auto& classic = std::use_facet<std::ctype<char>>(std::locale::classic());
  ByteSet set;
  for (std::size_t byte = 0; byte < set.size(); ++byte) {
    set[byte] = classic.is(mask, static_cast<char>(byte));
  }
  return set;
}

std::optional<ByteSet> class_named(std::string_view name) {
  using Base = std::ctype_base;
  using Class = std::pair<std::string_view, Base::mask>;
  if (name == "w") return bytes_of_class(Base::alnum).set('_');
  for (const auto& [known, mask] :
       {Class{"d", Base::digit}, Class{"s", Base::space}, Class{"alnum", Base::alnum},
        Class{"alpha", Base::alpha}, Class{"blank", Base::blank}, Class{"cntrl", Base::cntrl},
        Class{"digit", Base::digit}, Class{"graph", Base::graph}, Class{"lower", Base::lower},
        Class{"print", Base::print}, Class{"punct", Base::punct}, Class{"space", Base::space},
        Class{"upper", Base::upper}, Class{"xdigit", Base::xdigit}}) {
    if (known == name) return bytes_of_class(mask);
  }
  return std::nullopt;
}

/// One byte, which may be an end of a range, or a class of them.
struct SetMember {
  explicit SetMember(char single) : byte(static_cast<unsigned char>(single)) { set.set(*byte); }
  explicit SetMember(const ByteSet& many) : set(many) {}

  std::optional<unsigned char> byte;
  ByteSet set;
};

// NOLINTBEGIN(misc-no-recursion): bounded by kDeepestGroup.
class PatternParser {
 public:
  explicit PatternParser(std::string_view text) : rest_(text) {}

  PatternProgram parse() {
    if (rest_.size() > kLongestPattern) fail(formatted("it is over {} bytes", kLongestPattern));
    program_.steps = alternatives();
    if (!rest_.empty()) fail("a ) has no (");
    add(program_.steps, {{StepType::at_end}, {StepType::accept}});
    return std::move(program_);
  }

 private:
  struct Group {
    std::int32_t first_register;
    bool is_closed;
  };

  [[noreturn]] static void fail(const std::string& cause) { throw std::runtime_error(cause); }
  static std::int32_t length(const Steps& steps) { return static_cast<std::int32_t>(steps.size()); }
  static void add(Steps& steps, const Steps& more) {
    if (steps.size() + more.size() > kMostSteps) fail("its counts make it too large");
    steps.insert(steps.end(), more.begin(), more.end());
  }

  bool next_is_one_of(std::string_view letters) const {
    return !rest_.empty() && contains(letters, rest_.substr(0, 1));
  }
  bool take(std::string_view text) {
    const bool is_next = starts_with(rest_, text);
    if (is_next) rest_.remove_prefix(text.size());
    return is_next;
  }
  char take_byte(const char* cause_if_none) {
    if (rest_.empty()) fail(cause_if_none);
    return std::exchange(rest_, rest_.substr(1)).front();
  }
  std::optional<std::uint32_t> take_number(int base = 10, std::size_t most_digits = 9) {
    std::uint32_t number = 0;
    const std::string_view digits = rest_.substr(0, most_digits);
    const auto [end, error] =
        std::from_chars(digits.data(), digits.data() + digits.size(), number, base);
    if (error != std::errc()) return std::nullopt;
    rest_.remove_prefix(static_cast<std::size_t>(end - digits.data()));
    return number;
  }

  Steps alternatives() {
    Steps steps = sequence();
    while (take("|")) {
      const Steps other = sequence();
      steps.insert(steps.begin(), {StepType::try_next, length(steps) + 2});
      steps.push_back({StepType::jump, length(other) + 1});
      add(steps, other);
    }
    return steps;
  }

  Steps sequence() {
    Steps steps;
    while (!rest_.empty() && !next_is_one_of("|)")) {
      std::optional<Steps> term = assertion();
      if (!term) {
        term = atom();
        while (next_is_one_of("*+?{")) term = quantified(*term);
      }
      add(steps, *term);
    }
    return steps;
  }

  std::optional<Steps> assertion() {
    if (take("^")) return Steps{{StepType::at_start}};
    if (take("$")) return Steps{{StepType::at_end}};
    if (take("\\b")) return Steps{{StepType::at_word_edge}};
    if (take("\\B")) return Steps{{StepType::not_at_word_edge}};
    const bool must_match = take("(?=");
    if (!must_match && !take("(?!")) return std::nullopt;
    Steps steps = group_body();
    steps.push_back({StepType::accept});
    steps.insert(steps.begin(),
                 {must_match ? StepType::ahead : StepType::not_ahead, length(steps) + 1});
    return steps;
  }

  Steps group_body() {
    if (++depth_ > kDeepestGroup) fail(formatted("its groups nest over {} deep", kDeepestGroup));
    Steps steps = alternatives();
    if (!take(")")) fail("a ( is not closed");
    --depth_;
    return steps;
  }

  Steps atom() {
    if (next_is_one_of("*+?{")) fail(formatted("{} has nothing to repeat", rest_.front()));
    if (take("(?:")) return group_body();
    if (take("(?")) fail("only (?: and (?= and (?! are known");
    if (take("(")) return captured_group();
    if (take("[")) return one_of(bracket());
    if (take(".")) return one_of(ByteSet().set().reset('\n').reset('\r'));
    if (!take("\\")) return one_of(SetMember(take_byte("")).set);
    if (!next_is_one_of("123456789")) return one_of(escape().set);

    const std::size_t number = take_number().value_or(0);
    if (number > groups_.size() || !groups_[number - 1].is_closed) {
      fail(formatted("no group {} has ended before \\{}", number, number));
    }
    program_.has_back_references = true;
    return {{StepType::group_again, groups_[number - 1].first_register}};
  }

  Steps captured_group() {
    const std::size_t index = groups_.size();
    const std::int32_t first = std::exchange(program_.registers, program_.registers + 2);
    groups_.push_back({first, false});
    Steps steps = group_body();
    groups_[index].is_closed = true;
    steps.insert(steps.begin(), {StepType::note_place, first});
    steps.push_back({StepType::note_place, first + 1});
    return steps;
  }

  Steps one_of(const ByteSet& set) {
    program_.sets.push_back(set);
    return {{StepType::byte, static_cast<std::int32_t>(program_.sets.size() - 1)}};
  }

  /// What follows a backslash.
  SetMember escape() {
    const char letter = take_byte("it ends with a backslash");
    if (contains("dswDSW", {&letter, 1})) {
      const ByteSet set = class_named(lower_case({&letter, 1})).value_or(ByteSet());
      return SetMember(letter >= 'a' ? set : ~set);
    }
    if (letter == 'c') return SetMember(static_cast<char>(take_byte("\\c needs a letter") % 32));
    if (letter == 'x' || letter == 'u') {
      const std::size_t digits = letter == 'x' ? 2 : 4;
      const std::size_t before = rest_.size();
      const std::uint32_t code = take_number(16, digits).value_or(0);
      if (before - rest_.size() != digits) fail(formatted("\\{} needs {} digits", letter, digits));
      return SetMember(static_cast<char>(code));
    }
    constexpr std::array kControls{'\0', '\b', '\f', '\n', '\r', '\t', '\v'};
    const std::size_t control = std::string_view("0bfnrtv").find(letter);
    return SetMember(control < kControls.size() ? kControls.at(control) : letter);
  }

  SetMember bracket_member() {
    if (take("\\")) return escape();
    for (const char mark : {':', '.', '='}) {
      if (!take(std::string{'[', mark})) continue;
      const std::string name(rest_.substr(0, rest_.find(mark)));
      if (!take(name + mark + ']')) fail(formatted("a [{} is not closed", mark));
      if (mark != ':' && name.size() == 1) return SetMember(name[0]);
      const std::optional<ByteSet> set = mark == ':' ? class_named(lower_case(name)) : std::nullopt;
      if (!set) fail(formatted("{} is no class of characters", in_quotes(name)));
      return SetMember(*set);
    }
    return SetMember(take_byte("a [ is not closed"));
  }

  ByteSet bracket() {
    const bool is_negated = take("^");
    ByteSet set;
    while (!take("]")) {
      const SetMember first = bracket_member();
      set |= first.set;
      if (starts_with(rest_, "-]") || !take("-")) continue;
      const SetMember last = bracket_member();
      if (!first.byte || !last.byte || *first.byte > *last.byte) fail("a range in [] is wrong");
      for (unsigned byte = *first.byte; byte <= *last.byte; ++byte) set.set(byte);
    }
    return is_negated ? ~set : set;
  }

  Steps quantified(const Steps& part) {
    const char sign = take_byte("");
    std::optional<std::uint32_t> least = sign == '+' ? 1 : 0;
    std::optional<std::uint32_t> most;
    if (sign == '?') most = 1;
    if (sign == '{') {
      least = take_number();
      most = take(",") ? take_number() : least;
      if (!least || !take("}") || most.value_or(*least) < *least) fail("a count in {} is wrong");
    }
    return repeated(part, *least, most, take("?") ? StepType::try_jump : StepType::try_next);
  }

  Steps repeated(const Steps& part, std::uint32_t least, std::optional<std::uint32_t> most,
                 StepType choice) {
    Steps steps;
    if (part.empty()) return steps;
    for (std::uint32_t done = 0; done < least; ++done) add(steps, part);
    if (!most) {
      const std::int32_t start = program_.registers++;
      add(steps, {{choice, length(part) + 4}, {StepType::note_place, start}});
      add(steps, part);
      add(steps, {{StepType::has_advanced, start}, {StepType::jump, -length(part) - 3}});
      return steps;
    }
    for (std::int64_t left = *most - least; left > 0; --left) {
      const auto to_the_end = std::min<std::int64_t>(left * (length(part) + 1), kMostSteps);
      add(steps, {{choice, static_cast<std::int32_t>(to_the_end)}});
      add(steps, part);
    }
    return steps;
  }

  std::string_view rest_;
  PatternProgram program_;
  std::vector<Group> groups_;
  int depth_ = 0;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

PatternProgram compile_pattern(std::string_view text) { return PatternParser(text).parse(); }

bool is_word_byte(char byte) { return std::isalnum(byte, std::locale::classic()) || byte == '_'; }

}  // namespace kp
