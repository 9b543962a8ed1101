// The symbols and lines of one binary.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/source/elfutils.hpp"

namespace kp {

/// libdw's own look-ups search all symbols each time, miss the units of Clang, which writes no
/// index of them, and miss lambdas, whose entries lie within another function's. So these keep
/// indices.
class DebugInfo {
 public:
  struct Line {
    std::string_view function;  ///< With its template arguments; may be empty.
    std::string file;
    int line = 0;
  };

  /// Only `offsets` may be asked about. A binary has a thousand times as many functions, and an
  /// index of them all would take longer than the rest.
  DebugInfo(const Elfutils& elfutils, const Binary& binary, std::set<std::uint64_t> offsets);

  /// False if the binary is gone, or has been rebuilt.
  explicit operator bool() const { return module_ != nullptr; }

  /// Mangled; empty if there is none.
  std::string_view symbol_at(std::uint64_t offset);

  /// From the innermost inlined function outwards; none without debug information.
  std::vector<Line> lines_at(std::uint64_t offset);

 private:
  /// Things by the addresses that they span.
  template <class Thing>
  class Spans {
   public:
    void add(std::uint64_t start, std::uint64_t end, const Thing& thing) {
      // The linker moves the code that it drops to the first addresses.
      if (start > 1 && start < end) spans_.try_emplace(start, end, thing);
    }
    Thing* find(std::uint64_t address) {
      auto found = spans_.upper_bound(address);
      if (found == spans_.begin() || address >= (--found)->second.first) return nullptr;
      return &found->second.second;
    }

   private:
    std::map<std::uint64_t, std::pair<std::uint64_t, Thing>> spans_;
  };

  bool holds_an_offset(std::uint64_t start, std::uint64_t end) const;
  void read_symbols();
  void read_units();
  void add_spans(Spans<Dwarf_Die>& spans, Dwarf_Die& entry) const;
  std::vector<Dwarf_Die> children_of(Dwarf_Die& entry) const;
  Spans<Dwarf_Die>& functions_of(Dwarf_Die& unit);
  /// The function at `address`, then those inlined into it there.
  std::vector<Dwarf_Die> scopes_at(Dwarf_Die& unit, Dwarf_Addr address);
  std::string whole_path(Dwarf_Die& unit, const char* file) const;
  Line call_of(Dwarf_Die& unit, Dwarf_Die& inlined) const;

  const Elfutils& dw_;
  Elfutils::Session session_;
  Dwfl_Module* module_;
  std::set<std::uint64_t> offsets_;
  bool has_units_ = false;
  Dwarf_Addr bias_ = 0;
  Spans<std::string_view> symbols_;
  Spans<Dwarf_Die> units_;
  std::map<const void*, Spans<Dwarf_Die>> functions_;  // By unit.
};

}  // namespace kp
