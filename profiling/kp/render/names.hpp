// Labels as a reader wants them. Whatever is shortened is also made printable.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/base/tags.hpp"
#include "runtime/kokkos/names.hpp"

namespace kp {

/// Quoted where a shell needs that.
std::string shell_word(const std::string& word);
std::string shell_line(const std::vector<std::string>& words);

/// Such as `commit=abc123, compiler=gcc`.
std::string text_of(const Tags& tags);

/// A View's label, or words for an empty one.
std::string label_text(const std::string& label);

/// The columns that UTF-8 text takes, counting one for each character.
std::size_t width_of(std::string_view text);

/// Drops argument lists, namespaces and template arguments, and then cuts.
std::string shortened(std::string_view label, std::size_t width);

/// The same, but each keeps what tells it from the others. Equal labels stay equal.
std::vector<std::string> shortened_apart(const std::vector<std::string>& labels, std::size_t width);
std::vector<std::string> shortened_apart(const std::vector<std::string>& labels,
                                         const std::vector<std::size_t>& widths);

}  // namespace kp
