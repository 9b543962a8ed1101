// The file that `--html` names. Both functions throw std::runtime_error.
#pragma once

#include <string>
#include <vector>

namespace kp {

/// A shell's wildcard, with the page's name forgotten, would put a profile there.
void refuse_to_overwrite(const std::string& page);

/// `contents` holds the data of each program.
void write_page(const std::string& page, const std::vector<std::string>& contents);

}  // namespace kp
