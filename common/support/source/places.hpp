// Picks, from the stack of an event, the place that its author would name.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "formats/profile/code.hpp"
#include "runtime/kokkos/kind.hpp"

namespace kp {

/// A line; without debug information a function; without symbols an offset in a binary.
struct SourcePlace {
  std::string file;
  int line = 0;
  std::string function = {};
  std::string binary = {};
  std::uint64_t offset = 0;
  bool shows_folder = false;  ///< Another file has the same name.

  bool has_line() const { return line > 0; }
  /// Such as `solver.cpp:12`, `Solver::step` or `libsolver.so+0x1a2b`.
  std::string text() const;

  /// Each instance of a template has the same line, and each call in a function the same name.
  auto key() const {
    return std::tuple(std::string_view(file), line, has_line() ? "" : std::string_view(function),
                      std::string_view(binary), offset);
  }
  bool operator<(const SourcePlace& other) const { return key() < other.key(); }
};

/// The user's places at an address, from the innermost inlined function outwards.
std::vector<SourcePlace> places_at(const Code& code, AddressId id);

/// The innermost of the user's lines on a stack; if it has none, of the user's places.
std::optional<SourcePlace> innermost_place(const Code& code, StackId stack);

/// Such as `solver.cpp:12, 40, io.cpp:7`. `places` are in order, and each comes once.
std::string text_of(const std::vector<SourcePlace>& places);

struct LabelledStack {
  Kind kind;
  std::string_view label;
  StackId stack;
};

/// For each stack of `events` that has one, its innermost place in the user's code that is not in a
/// helper. A helper launches a loop body that it was given, or makes events under different labels
/// for different callers, or only wraps MPI for several callers.
std::map<StackId, SourcePlace> places_of(const Code& code,
                                         const std::vector<LabelledStack>& events);

}  // namespace kp
