// Places in the program's machine code, and what they mean where that has been looked up.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/profile/instruction.hpp"
#include "runtime/base/hash_index.hpp"

namespace kp {

using AddressId = std::uint32_t;
using StackId = std::uint32_t;
/// The innermost first. A caller's address lies within its call instruction.
using Stack = std::vector<AddressId>;

/// An executable or a shared library.
struct Binary {
  std::string path;
  std::string identity;  ///< Tells this build from any other.

  bool operator==(const Binary& other) const {
    return path == other.path && identity == other.identity;
  }
};

enum class Owner : std::uint8_t { user, kokkos, system, tools };
inline constexpr std::array<std::string_view, 4> kOwnerNames{"user", "kokkos", "system", "tools"};

/// Where a function has the loop body from, of the kernel that one of its lines leads to.
enum class Body : std::uint8_t { own, given };
inline constexpr std::array<std::string_view, 2> kBodyNames{"own", "given"};

struct SourceLine {
  std::string function;
  std::string file;
  int line = 0;
  std::optional<Body> body = {};  ///< None where types do not tell.
};

struct Symbol {
  std::string function;  ///< The symbol round the address; empty if the binary has none.
  Owner owner = Owner::user;
  /// Those in the user's files, from the innermost inlined function outwards.
  std::vector<SourceLine> lines = {};
  Role role = Role::unknown;

  // `kp` adds these from the machine code, where they are needed.
  std::optional<Instruction> instruction = {};  ///< At a sample in a host kernel.
  std::string callee = {};                      ///< At such a sample's caller, if it is imported.
  std::optional<bool> is_optimised = {};        ///< In Kokkos's function that launched a kernel.
};

struct Address {
  std::uint32_t binary;
  std::uint64_t offset;  ///< As the binary's own tables count.
  std::optional<Symbol> symbol = {};
};

/// Keeps each binary, address and stack once.
class Code {
 public:
  std::uint32_t add(const Binary& binary);
  AddressId add(std::uint32_t binary, std::uint64_t offset);
  AddressId add(Address address);
  StackId add(const Stack& stack);
  StackId add(Stack&& stack);

  void explain(AddressId id, Symbol symbol) { addresses_[id].symbol = std::move(symbol); }

  /// Takes the other's addresses and their symbols. Returns where each went.
  std::vector<AddressId> learn_from(const Code& other);
  /// Takes its stacks too, and returns where each of those went.
  std::vector<StackId> merge(const Code& other);

  const std::vector<Binary>& binaries() const { return binaries_; }
  const std::vector<Address>& addresses() const { return addresses_; }
  const std::vector<Stack>& stacks() const { return stacks_; }
  const Binary& binary_of(AddressId id) const { return binaries_[addresses_[id].binary]; }
  bool explains(const Binary& binary, std::uint64_t offset) const;
  std::size_t count_unexplained() const;

 private:
  std::vector<Binary> binaries_;
  std::vector<Address> addresses_;
  std::vector<Stack> stacks_;
  HashIndex<std::uint32_t> binary_ids_;
  HashIndex<AddressId> address_ids_;
  HashIndex<StackId> stack_ids_;
};

}  // namespace kp
