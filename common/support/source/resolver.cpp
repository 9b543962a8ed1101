#include "support/source/resolver.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "runtime/base/text.hpp"
#include "support/source/owners.hpp"
#if KP_HAS_ELFUTILS
#include <dwarf.h>

#include "support/source/elfutils.hpp"
#endif

namespace kp {

#if KP_HAS_ELFUTILS
namespace {

/// The symbols and lines of one binary.
/// libdw's own look-ups search all symbols each time, miss the units of Clang, which writes no
/// index of them, and miss lambdas, whose entries lie within another function's. So these keep
/// indices.
class DebugInfo {
 public:
  /// Only `offsets` may be asked about. A binary has a thousand times as many functions, and an
  /// index of them all would take longer than the rest.
  DebugInfo(const Elfutils& elfutils, const Binary& binary, std::set<std::uint64_t> offsets)
      : dw_(elfutils),
        session_(dw_.begin(true)),
        module_(dw_.add(session_, binary, 0)),
        offsets_(std::move(offsets)) {
    if (module_ != nullptr) read_symbols();
  }

  /// False if the binary is gone, or has been rebuilt.
  explicit operator bool() const { return module_ != nullptr; }

  /// Mangled; empty if there is none.
  std::string_view symbol_at(std::uint64_t offset) {
    const std::string_view* found = symbols_.find(offset);
    return found != nullptr ? *found : "";
  }

  /// From the innermost inlined function outwards; none without debug information.
  std::vector<SourceLine> lines_at(std::uint64_t offset) {
    if (!std::exchange(has_units_, true)) read_units();
    const Dwarf_Addr address = offset - bias_;
    Dwarf_Die* unit = units_.find(address);
    Dwarf_Line* row = unit != nullptr ? dw_.dwarf_getsrc_die(unit, address) : nullptr;
    if (row == nullptr) return {};
    std::vector<SourceLine> lines{
        {"", whole_path(*unit, dw_.dwarf_linesrc(row, nullptr, nullptr))}};
    dw_.dwarf_lineno(row, &lines[0].line);
    for (std::vector<Dwarf_Die> scopes = scopes_at(*unit, address); scopes.size() > 1;
         scopes.pop_back()) {
      const char* name = dw_.dwarf_diename(&scopes.back());
      lines.back().function = function_named_by(name != nullptr ? name : "");
      lines.push_back(call_of(*unit, scopes.back()));
    }
    lines.back().function = function_named_by(symbol_at(offset));
    return lines;
  }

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

  bool holds_an_offset(std::uint64_t start, std::uint64_t end) const {
    const auto next = offsets_.lower_bound(start);
    return next != offsets_.end() && *next < end;
  }

  void read_symbols() {
    std::map<std::uint64_t, std::pair<std::uint64_t, std::string_view>> best;
    // Of the names that one function has, the public one has the fewest underscores. But only
    // its private name shows that a sanitizer's stand-in is not the user's code.
    const auto awkwardness = [](std::string_view name) {
      return std::tuple(!starts_with(name, "__interceptor_"), name.find_first_not_of('_'),
                        name.size());
    };
    for (int index = dw_.dwfl_module_getsymtab(module_); index-- > 0;) {
      GElf_Sym symbol;
      GElf_Addr start = 0;
      const char* name =
          dw_.dwfl_module_getsym_info(module_, index, &symbol, &start, nullptr, nullptr, nullptr);
      if (name == nullptr || GELF_ST_TYPE(symbol.st_info) != STT_FUNC ||
          !holds_an_offset(start, start + symbol.st_size))
        continue;
      auto& known = best.try_emplace(start, symbol.st_size, name).first->second;
      if (awkwardness(name) < awkwardness(known.second)) known.second = name;
      known.first = std::max(known.first, symbol.st_size);
    }
    for (const auto& [start, symbol] : best)
      symbols_.add(start, start + symbol.first, symbol.second);
  }

  void read_units() {
    Dwarf_Die* unit = nullptr;
    while ((unit = dw_.dwfl_module_nextcu(module_, unit, &bias_)) != nullptr)
      add_spans(units_, *unit);
  }

  void add_spans(Spans<Dwarf_Die>& spans, Dwarf_Die& entry) const {
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (std::ptrdiff_t next = 0;
         (next = dw_.dwarf_ranges(&entry, next, &base, &start, &end)) > 0;) {
      if (holds_an_offset(start + bias_, end + bias_)) spans.add(start, end, entry);
    }
  }

  std::vector<Dwarf_Die> children_of(Dwarf_Die& entry) const {
    std::vector<Dwarf_Die> children;
    Dwarf_Die child;
    for (int status = dw_.dwarf_child(&entry, &child); status == 0;
         status = dw_.dwarf_siblingof(&child, &child))
      children.push_back(child);
    return children;
  }

  Spans<Dwarf_Die>& functions_of(Dwarf_Die& unit) {
    const auto [known, is_new] = functions_.try_emplace(unit.addr);
    for (std::vector<Dwarf_Die> pending(is_new ? 1 : 0, unit); !pending.empty();) {
      Dwarf_Die entry = pending.back();
      pending.pop_back();
      const int tag = dw_.dwarf_tag(&entry);
      if (tag == DW_TAG_subprogram) add_spans(known->second, entry);
      if (tag == DW_TAG_inlined_subroutine) continue;
      const std::vector<Dwarf_Die> children = children_of(entry);
      pending.insert(pending.end(), children.begin(), children.end());
    }
    return known->second;
  }

  /// The function at `address`, then those inlined into it there.
  std::vector<Dwarf_Die> scopes_at(Dwarf_Die& unit, Dwarf_Addr address) {
    const Dwarf_Die* function = functions_of(unit).find(address);
    if (function == nullptr) return {};
    std::vector<Dwarf_Die> scopes{*function};
    for (Dwarf_Die scope = *function;;) {
      std::vector<Dwarf_Die> children = children_of(scope);
      const auto inner = std::find_if(children.begin(), children.end(), [&](Dwarf_Die& it) {
        return dw_.dwarf_haspc(&it, address) > 0;
      });
      if (inner == children.end()) return scopes;
      scope = *inner;
      if (dw_.dwarf_tag(&scope) == DW_TAG_inlined_subroutine) scopes.push_back(scope);
    }
  }

  std::string whole_path(Dwarf_Die& unit, const char* file) const {
    if (file == nullptr) return {};
    Dwarf_Attribute attribute;
    const char* folder = dw_.dwarf_formstring(dw_.dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
    return (std::filesystem::path(folder != nullptr ? folder : "") / file).lexically_normal();
  }

  SourceLine call_of(Dwarf_Die& unit, Dwarf_Die& inlined) const {
    Dwarf_Attribute attribute;
    Dwarf_Word file = 0;
    Dwarf_Word line = 0;
    Dwarf_Files* files = nullptr;
    if (dw_.dwarf_formudata(dw_.dwarf_attr(&inlined, DW_AT_call_file, &attribute), &file) != 0 ||
        dw_.dwarf_getsrcfiles(&unit, &files, nullptr) != 0)
      return {};
    dw_.dwarf_formudata(dw_.dwarf_attr(&inlined, DW_AT_call_line, &attribute), &line);
    return {"", whole_path(unit, dw_.dwarf_filesrc(files, file, nullptr, nullptr)),
            static_cast<int>(line)};
  }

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

Symbol meaning_at(DebugInfo& binary, Owner owner_of_all, std::uint64_t offset) {
  const std::string_view name = binary.symbol_at(offset);
  Symbol symbol{function_named_by(name), owner_of_all};
  if (symbol.owner == Owner::user) symbol.owner = owner_of_symbol(name);
  // The user's functors are inlined into Kokkos's and the standard library's templates.
  if (owner_of_all != Owner::user || symbol.owner == Owner::tools) return symbol;
  const std::vector<SourceLine> lines = binary.lines_at(offset);
  for (const SourceLine& line : lines) {
    if (line.line > 0 && owner_of_source_file(line.file) == Owner::user)
      symbol.lines.push_back(line);
  }
  if (symbol.owner == Owner::user && !lines.empty())
    symbol.owner = owner_of_source_file(lines.back().file);
  return symbol;
}

}  // namespace

void resolve(Code& code) {
  std::map<std::uint32_t, std::vector<AddressId>> by_binary;
  for (AddressId id = 0; id < code.addresses().size(); ++id) {
    const Address& address = code.addresses()[id];
    if (!address.symbol) by_binary[address.binary].push_back(id);
  }
  if (by_binary.empty()) return;
  const Elfutils elfutils;
  if (!elfutils.problem().empty()) return;
  for (const auto& [number, ids] : by_binary) {
    const Binary& binary = code.binaries()[number];
    std::set<std::uint64_t> offsets;
    for (const AddressId id : ids) offsets.insert(code.addresses()[id].offset);
    DebugInfo info(elfutils, binary, std::move(offsets));
    if (!info) continue;
    const Owner owner = owner_of_binary(binary.path);
    for (const AddressId id : ids)
      code.explain(id, meaning_at(info, owner, code.addresses()[id].offset));
  }
}

std::string why_nothing_resolves() { return Elfutils().problem(); }
#else
void resolve(Code& /*code*/) {}

std::string why_nothing_resolves() { return "the tools were built without elfutils"; }
#endif

Owner owner_of(const Code& code, AddressId id) {
  const std::optional<Symbol>& symbol = code.addresses()[id].symbol;
  return symbol ? symbol->owner : owner_of_binary(code.binary_of(id).path);
}

}  // namespace kp
