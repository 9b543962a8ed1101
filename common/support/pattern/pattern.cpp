// The one file that compiles Boost.Regex.
#include "support/pattern/pattern.hpp"

#include <atomic>

#define BOOST_REGEX_STANDALONE
#define BOOST_REGEX_MAX_STATE_COUNT 10000000
#define BOOST_REGEX_MAX_BLOCKS 16384    // Of 4 kB, for the choices that are still open.
#define BOOST_REGEX_MAX_CACHE_BLOCKS 0  // The cache would be destroyed before the last events.
// A namespace of our own, as in cmake/Dependencies.cmake, which must not reach a header's name.
#define BOOST_REGEX_USER_CONFIG "boost/regex/user.hpp"
#define boost kp_boost
#include <boost/regex.hpp>

namespace kp {
namespace {

/// The traits that Boost takes by default keep the C++ locale in a cache, with a lock.
using Regex = boost::basic_regex<char, boost::c_regex_traits<char>>;

/// A place in a label that counts its moves. With random access, Boost's limit would grow with the
/// label and the pattern; and that limit leaves out runs such as `.*`.
struct CountingIterator : std::iterator_traits<const char*> {
  using iterator_category = std::bidirectional_iterator_tag;

  const char& operator*() const { return *at; }
  CountingIterator& operator++() { return move(1); }
  CountingIterator& operator--() { return move(-1); }
  bool operator==(const CountingIterator& other) const { return at == other.at; }
  bool operator!=(const CountingIterator& other) const { return at != other.at; }

  CountingIterator& move(int step) {
    if (--*moves_left < 0) throw std::runtime_error("too many moves");
    at += step;
    return *this;
  }

  const char* at = nullptr;
  int* moves_left = nullptr;
};

/// Boost speaks Perl's dialect, in which `\<` is the start of a word and `[^]` an unclosed set.
std::string in_perls_dialect(std::string_view rest) {
  constexpr int kDeepestGroup = 100;  // Boost's parser recurses, and allows four times as many.
  std::string perl;
  int depth = 0;
  const auto replace = [&](std::string_view start, std::string_view by) {
    if (!starts_with(rest, start)) return false;
    rest.remove_prefix(start.size());
    perl += by;
    return true;
  };
  for (bool is_in_set = false; !rest.empty();) {
    if (replace("\\u00", "\\x") || replace("\\v", "\\x0b")) continue;
    if (!is_in_set) depth += rest[0] == '(' ? 1 : rest[0] == ')' ? -1 : 0;
    if (depth > kDeepestGroup)
      throw std::runtime_error(formatted("its groups nest over {} deep", kDeepestGroup));
    if (!is_in_set && (replace("[^]", "[\\s\\S]") || replace("[]", "[^\\s\\S]"))) continue;
    if (!is_in_set && (replace("(?:", "(?:") || replace("(?=", "(?=") || replace("(?!", "(?!")))
      continue;
    // Of Perl's other groups, those that recurse could overflow the stack.
    if (!is_in_set && (starts_with(rest, "(?") || starts_with(rest, "(*")))
      throw std::runtime_error("only (?: and (?= and (?! are known");
    const std::string_view token = rest.substr(0, rest[0] == '\\' ? 2 : 1);
    if (token == "\\u") throw std::runtime_error("\\u must be followed by 00 and two digits");
    if (token == "[" || token == "]") is_in_set = token == "[";
    const bool is_plain_escape =
        token.size() == 2 && !contains("bBcdDfnrsStwWx0123456789", token.substr(1));
    replace(token, is_plain_escape ? formatted("\\x{:02x}", token[1] & 0xff) : std::string(token));
  }
  return perl;
}

}  // namespace

struct Pattern::Compiled {
  explicit Compiled(const std::string& text)
      : regex(in_perls_dialect(text), Regex::no_mod_m | Regex::no_mod_s) {}

  Regex regex;
  mutable std::atomic<int> costly_labels{0};
};

Pattern::Pattern(std::string text) : text_(std::move(text)) {
  constexpr std::size_t kLongest = 8192;
  if (text_.size() > kLongest) throw std::runtime_error(formatted("it is over {} bytes", kLongest));
  try {
    compiled_ = std::make_shared<const Compiled>(text_);
  } catch (const boost::regex_error& error) {
    // The rest of the message quotes the pattern, but not as the user wrote it.
    const std::string_view message = error.what();
    throw std::runtime_error(printable(message.substr(0, message.find("  The error occurred"))));
  }
}

bool Pattern::matches(std::string_view label, Warnings& warnings) const try {
  // A run may have thousands of labels, so a pattern that keeps failing gets less time for each.
  int moves = BOOST_REGEX_MAX_STATE_COUNT / (compiled_->costly_labels < 3 ? 1 : 100);
  return boost::regex_match(CountingIterator{{}, label.data(), &moves},
                            CountingIterator{{}, label.data() + label.size(), &moves},
                            compiled_->regex);
} catch (const std::runtime_error&) {
  ++compiled_->costly_labels;
  warnings.warn("costly pattern " + text_,
                "the pattern {} is too costly on the label {}; taking it as no match.",
                in_quotes(text_), in_quotes(label));
  return false;
}

}  // namespace kp
