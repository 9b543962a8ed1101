#include "pattern.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "runtime/base/text.hpp"

namespace kp {
namespace {

// Compiling recurses on both of these.
constexpr std::size_t kLongestPattern = 8192;
constexpr std::ptrdiff_t kMostGroups = 500;

class Budget {
 public:
  struct Spent {};

  void charge() {
    const std::intptr_t depth = std::abs(stack_start_ - stack_position());
    if (--steps_ == 0 || depth > kMostStack) throw Spent{};
  }

 private:
  static constexpr std::intptr_t kMostStack = 256 << 10;
  static std::intptr_t stack_position() {
    return reinterpret_cast<std::intptr_t>(__builtin_frame_address(0));
  }

  std::uint64_t steps_ = 10'000'000;
  std::intptr_t stack_start_ = stack_position();
};

/// The matcher has no limits of its own, so each look at the label is charged to a budget.
class MeteredIterator {
 public:
  // NOLINTBEGIN(readability-identifier-naming)
  using iterator_category = std::bidirectional_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;
  // NOLINTEND(readability-identifier-naming)

  MeteredIterator() = default;
  MeteredIterator(const char* at, Budget* budget) : at_(at), budget_(budget) {}

  reference operator*() const { return *at_; }
  MeteredIterator& operator++() { return ++at_, *this; }
  MeteredIterator& operator--() { return --at_, *this; }
  MeteredIterator operator++(int) { return {at_++, budget_}; }
  MeteredIterator operator--(int) { return {at_--, budget_}; }
  bool operator!=(const MeteredIterator& other) const { return !(*this == other); }
  bool operator==(const MeteredIterator& other) const {
    if (budget_ != nullptr) budget_->charge();
    return at_ == other.at_;
  }

 private:
  const char* at_ = nullptr;
  Budget* budget_ = nullptr;
};

}  // namespace

Pattern::Pattern(std::string text) : text_(std::move(text)) {
  if (text_.size() > kLongestPattern || std::count(text_.begin(), text_.end(), '(') > kMostGroups) {
    throw std::runtime_error(
        formatted("it is over the limit of {} bytes or {} groups", kLongestPattern, kMostGroups));
  }
  expression_.imbue(std::locale::classic());
  expression_.assign(text_);
#ifdef __GLIBCXX__
  // The default matcher recurses on each character. This one does not, but knows no
  // back-references.
  if (!std::regex_search(text_, std::regex(R"(\\[1-9])"))) {
    expression_.assign(
        text_, std::regex::ECMAScript | std::regex::nosubs | std::regex_constants::__polynomial);
  }
#endif
}

std::optional<bool> Pattern::matches(std::string_view label) const {
  Budget budget;
  try {
    return std::regex_match(MeteredIterator(label.data(), &budget),
                            MeteredIterator(label.data() + label.size(), &budget), expression_);
  } catch (const Budget::Spent&) {
    return std::nullopt;
  } catch (const std::regex_error&) {
    return std::nullopt;
  }
}

}  // namespace kp
