// How `kp` talks: results on stdout, and all else on stderr.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kp {

/// Throws std::runtime_error if stdout fails, unless its reader has only left.
void print(std::string_view text);

struct Document;
/// As "markdown", or else for the terminal.
void print_document(const Document& document, std::string_view format);

/// A line on stderr that starts with `kp: `.
void complain(const std::string& text);

/// A line for each input that could not be read. Returns whether there was none.
bool complain_of(const std::vector<std::string>& problems);

}  // namespace kp
