// Tells one build of a binary from another.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "formats/profile/code.hpp"

namespace kp {

/// Linkers put the headers and the build id within so many bytes.
inline constexpr std::size_t kHeadOfBinary = 4096;

std::string in_hexadecimal(std::string_view bytes);

/// In hexadecimal; empty if the first bytes of a binary hold none.
std::string build_id_in(std::string_view head);

/// Empty if the file cannot be read.
std::string head_of_file(const char* path);

/// What stands for the build id of a file that has none: its size and time.
std::string stamp_of(const char* path);

/// A descriptor for that very build, or -1. A program that has been rebuilt while it runs can still
/// open itself.
int open_binary(const Binary& binary);

/// The text of a source file, unless it is no plain file of a usual size.
std::optional<std::string> read_source(const std::string& path);
/// Whether a file has not been written or replaced since that very build was made.
bool is_older_than(const std::string& path, const Binary& binary);
/// Tells a text from an edited one, and is the same on every machine.
std::string checksum_of(std::string_view text);

/// What a binary says of the file that its debug information was moved to.
struct DebugLink {
  std::string name;
  std::uint32_t crc;
  std::string build_id;  ///< Empty if it has none.
};

/// A descriptor for that very file, in one of the folders where GDB looks, or -1.
int open_debug_file(const std::string& binary, const DebugLink& link);

/// The path without its folders.
std::string_view file_name_of(std::string_view path);

}  // namespace kp
