#include "support/source/debug_info.hpp"

#include <dwarf.h>

#include <algorithm>
#include <filesystem>
#include <tuple>

#include "runtime/base/text.hpp"

namespace kp {

DebugInfo::DebugInfo(const Elfutils& elfutils, const Binary& binary,
                     std::set<std::uint64_t> offsets)
    : dw_(elfutils),
      session_(dw_.begin(true)),
      module_(dw_.add(session_, binary, 0)),
      offsets_(std::move(offsets)) {
  if (module_ != nullptr) read_symbols();
}

std::string_view DebugInfo::symbol_at(std::uint64_t offset) {
  const std::string_view* found = symbols_.find(offset);
  return found != nullptr ? *found : "";
}

std::vector<DebugInfo::Line> DebugInfo::lines_at(std::uint64_t offset) {
  if (!std::exchange(has_units_, true)) read_units();
  const Dwarf_Addr address = offset - bias_;
  Dwarf_Die* unit = units_.find(address);
  Dwarf_Line* row = unit != nullptr ? dw_.dwarf_getsrc_die(unit, address) : nullptr;
  if (row == nullptr) return {};
  // With -gsplit-dwarf, only the .dwo file knows what was inlined. Without that, the user's line
  // would be missed, and its caller's taken for it.
  std::uint8_t type = 0;
  Dwarf_Die split{};
  dw_.dwarf_cu_info(unit->cu, nullptr, &type, nullptr, &split, nullptr, nullptr, nullptr);
  if (type == DW_UT_skeleton && split.addr == nullptr) return {};

  std::vector<Line> lines{{"", whole_path(*unit, dw_.dwarf_linesrc(row, nullptr, nullptr))}};
  dw_.dwarf_lineno(row, &lines[0].line);
  for (std::vector<Dwarf_Die> scopes = scopes_at(type == DW_UT_skeleton ? split : *unit, address);
       !scopes.empty(); scopes.pop_back()) {
    if (const char* name = dw_.dwarf_diename(&scopes.back())) lines.back().function = name;
    if (scopes.size() > 1) lines.push_back(call_of(*unit, scopes.back()));
  }
  return lines;
}

bool DebugInfo::holds_an_offset(std::uint64_t start, std::uint64_t end) const {
  const auto next = offsets_.lower_bound(start);
  return next != offsets_.end() && *next < end;
}

void DebugInfo::read_symbols() {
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
  for (const auto& [start, symbol] : best) symbols_.add(start, start + symbol.first, symbol.second);
}

void DebugInfo::read_units() {
  Dwarf_Die* unit = nullptr;
  while ((unit = dw_.dwfl_module_nextcu(module_, unit, &bias_)) != nullptr)
    add_spans(units_, *unit);
}

void DebugInfo::add_spans(Spans<Dwarf_Die>& spans, Dwarf_Die& entry) const {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (std::ptrdiff_t next = 0; (next = dw_.dwarf_ranges(&entry, next, &base, &start, &end)) > 0;) {
    if (holds_an_offset(start + bias_, end + bias_)) spans.add(start, end, entry);
  }
}

std::vector<Dwarf_Die> DebugInfo::children_of(Dwarf_Die& entry) const {
  std::vector<Dwarf_Die> children;
  Dwarf_Die child;
  for (int status = dw_.dwarf_child(&entry, &child); status == 0;
       status = dw_.dwarf_siblingof(&child, &child))
    children.push_back(child);
  return children;
}

DebugInfo::Spans<Dwarf_Die>& DebugInfo::functions_of(Dwarf_Die& unit) {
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

std::vector<Dwarf_Die> DebugInfo::scopes_at(Dwarf_Die& unit, Dwarf_Addr address) {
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

std::string DebugInfo::whole_path(Dwarf_Die& unit, const char* file) const {
  if (file == nullptr) return {};
  Dwarf_Attribute attribute;
  const char* folder = dw_.dwarf_formstring(dw_.dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
  return (std::filesystem::path(folder != nullptr ? folder : "") / file).lexically_normal();
}

DebugInfo::Line DebugInfo::call_of(Dwarf_Die& unit, Dwarf_Die& inlined) const {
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

}  // namespace kp
