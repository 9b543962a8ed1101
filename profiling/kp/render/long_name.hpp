// A name that is too long, and the order in which its parts can be spared.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace kp {

/// How many of the names on the screen have each syllable: a word, or a hump of one in camel case.
class Syllables {
 public:
  void add(std::string_view name);
  /// 1 for a syllable that only one name has, and less the more have it.
  double worth_of(std::string_view syllable) const;

 private:
  std::map<std::string_view, int> names_with_;
};

class LongName {
 public:
  /// `text` is printable, and outlives this.
  explicit LongName(std::string_view text);

  /// The word round this byte tells it from another name, so it goes last.
  void keep_word_at(std::size_t byte);

  /// Drops the parts of a C++ name that say least, and then the letters that other names have too.
  std::string within(std::size_t width, const Syllables& others) const;

 private:
  /// In the order in which they go.
  enum Part : std::uint8_t {
    kParameters,
    kInnerScope,
    kOuterScope,
    kDeepArgument,                      ///< Four brackets deep, and so on up to two.
    kLateArgument = kDeepArgument + 3,  ///< The fifth, and so on up to the second.
    kLastScope = kLateArgument + 4,
    kFirstArgument,
    kCore,
  };
  struct Byte {
    int part = kCore;
    bool leaves_dots = true;
    bool is_kept = false;
  };

  void mark(std::size_t start, std::size_t end, int part, bool leaves_dots);
  void mark_template_arguments();
  void mark_parameters();
  void mark_scopes();
  /// `kept` gets a flag for each byte of the result.
  std::string without_parts_before(int part, std::vector<bool>& kept) const;

  std::string_view text_;
  std::vector<Byte> bytes_;
};

}  // namespace kp
