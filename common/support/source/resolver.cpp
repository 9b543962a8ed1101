#include "support/source/resolver.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "support/source/loaded_code.hpp"
#include "support/source/loop_bodies.hpp"
#include "support/source/owners.hpp"
#if KP_HAS_ELFUTILS
#include "support/source/debug_info.hpp"
#endif

namespace kp {

#if KP_HAS_ELFUTILS
namespace {

Role role_of(const std::vector<DebugInfo::Line>& lines, const Symbol& symbol) {
  Role role = Role::unknown;
  for (const DebugInfo::Line& it : lines) {
    const bool is_users = owner_of_source_file(it.file) == Owner::user;
    const Role own = is_users ? Role::body : role_of_source_file(it.file);
    const bool is_made_of_atomics =
        own == Role::reference_count || own == Role::barrier || own == Role::container;
    if (role == Role::unknown || is_made_of_atomics) role = own;
    if (is_users) break;
  }
  if (role != Role::unknown) return role;
  return symbol.owner == Owner::user && !symbol.function.empty() ? Role::body : symbol.role;
}

/// What an address means. Its functions point at the lines of its symbol, so it stays in place.
struct Meaning {
  Meaning(DebugInfo& binary, Owner owner_of_all, std::uint64_t offset) {
    const std::string_view name = binary.symbol_at(offset);
    symbol = {function_named_by(name),
              owner_of_all == Owner::user ? owner_of_symbol(name) : owner_of_all};
    symbol.role = role_of_function(symbol.function);
    // The user's functors are inlined into Kokkos's and the standard library's templates.
    if (owner_of_all != Owner::user || symbol.owner == Owner::tools) return;
    const std::vector<DebugInfo::Line> lines = binary.lines_at(offset);
    symbol.role = role_of(lines, symbol);
    symbol.lines.reserve(lines.size());
    for (const DebugInfo::Line& it : lines) {
      const bool is_inlined = &it != &lines.back();
      const Owner owner = owner_of_source_file(it.file);
      functions.push_back({is_inlined || !it.function.empty() ? it.function : name, owner});
      if (it.line <= 0 || owner != Owner::user) continue;
      symbol.lines.push_back(
          {is_inlined ? function_named_by(it.function) : symbol.function, it.file, it.line});
      functions.back().line = &symbol.lines.back();
    }
    if (lines.empty()) functions.push_back({name, symbol.owner});
    if (symbol.owner == Owner::user) symbol.owner = functions.back().owner;
  }
  Meaning(const Meaning&) = delete;
  Meaning& operator=(const Meaning&) = delete;

  Symbol symbol;
  std::vector<Activation> functions;  ///< The innermost first.
};

std::vector<Activation> functions_on(const Stack& stack,
                                     const std::map<AddressId, Meaning>& meanings) {
  std::vector<Activation> all;
  for (const AddressId id : stack) {
    if (const auto known = meanings.find(id); known != meanings.end())
      all.insert(all.end(), known->second.functions.begin(), known->second.functions.end());
  }
  return all;
}

}  // namespace

void resolve(Code& code) {
  if (code.count_unexplained() == 0) return;
  const Elfutils elfutils;
  if (!elfutils.problem().empty()) return;

  const auto is_new = [&](AddressId id) { return !code.addresses()[id].symbol; };
  std::map<std::uint32_t, std::set<AddressId>> by_binary;
  for (AddressId id = 0; id < code.addresses().size(); ++id) {
    if (is_new(id)) by_binary[code.addresses()[id].binary].insert(id);
  }
  std::vector<Owner> owners;
  owners.reserve(code.binaries().size());
  for (const Binary& binary : code.binaries()) owners.push_back(owner_of_binary(binary.path));
  // A new caller is judged by the types in the functions that it calls, which a symbol does not
  // keep.
  const auto is_users = [&](AddressId id) {
    return owners[code.addresses()[id].binary] == Owner::user;
  };
  std::vector<const Stack*> new_stacks;
  for (const Stack& stack : code.stacks()) {
    const auto last_new = std::find_if(stack.rbegin(), stack.rend(),
                                       [&](AddressId id) { return is_new(id) && is_users(id); });
    if (last_new != stack.rend()) new_stacks.push_back(&stack);
    for (auto id = last_new; id != stack.rend(); ++id) {
      if (is_users(*id)) by_binary[code.addresses()[*id].binary].insert(*id);
    }
  }

  std::vector<DebugInfo> binaries;  // They hold the names of the functions.
  binaries.reserve(by_binary.size());
  std::map<AddressId, Meaning> meanings;
  for (const auto& [number, ids] : by_binary) {
    std::set<std::uint64_t> offsets;
    for (const AddressId id : ids) offsets.insert(code.addresses()[id].offset);
    DebugInfo& info = binaries.emplace_back(elfutils, code.binaries()[number], std::move(offsets));
    if (!info) continue;
    for (const AddressId id : ids)
      meanings.try_emplace(id, info, owners[number], code.addresses()[id].offset);
    if (owners[number] != Owner::user) binaries.pop_back();
  }
  for (const Stack* stack : new_stacks) follow_loop_body(functions_on(*stack, meanings));
  for (auto& [id, meaning] : meanings) {
    if (is_new(id)) code.explain(id, meaning.symbol);
  }
}

LibraryLines library_lines_at(std::uintptr_t instruction) {
  const Elfutils elfutils;
  Code code;
  const StackId stack = LoadedCode().add_stack(code, {instruction});
  if (!elfutils.problem().empty() || code.stacks()[stack].empty()) return {};
  const AddressId id = code.stacks()[stack][0];
  const std::uint64_t offset = code.addresses()[id].offset;
  DebugInfo binary(elfutils, code.binary_of(id), {offset});
  if (!binary) return {};
  LibraryLines lines;
  for (const DebugInfo::Line& it : binary.lines_at(offset)) {
    if (owner_of_source_file(it.file) == Owner::user) break;
    lines.push_back({std::string(it.function), it.file});
  }
  return lines;
}

std::string why_nothing_resolves() { return Elfutils().problem(); }
#else
void resolve(Code& /*code*/) {}

LibraryLines library_lines_at(std::uintptr_t /*instruction*/) { return {}; }

std::string why_nothing_resolves() { return "the tools were built without elfutils"; }
#endif

Owner owner_of(const Code& code, AddressId id) {
  const std::optional<Symbol>& symbol = code.addresses()[id].symbol;
  return symbol ? symbol->owner : owner_of_binary(code.binary_of(id).path);
}

}  // namespace kp
