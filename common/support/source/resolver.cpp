#include "support/source/resolver.hpp"

#include "support/source/owners.hpp"
#if KP_HAS_ELFUTILS
#include "support/source/debug_info.hpp"
#endif

namespace kp {

#if KP_HAS_ELFUTILS
namespace {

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
    std::vector<std::uint64_t> offsets;
    offsets.reserve(ids.size());
    for (const AddressId id : ids) offsets.push_back(code.addresses()[id].offset);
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
