#include "formats/profile/code.hpp"

#include <algorithm>

namespace kp {
namespace {

/// The place of `item` among `items`, at whose end it is added if none `is_alike`.
template <class Item, class IsAlike>
std::uint32_t place_of(Item&& item, std::uint64_t hash, HashIndex<std::uint32_t>& index,
                       std::vector<std::decay_t<Item>>& items, IsAlike is_alike) {
  // The index counts from 1.
  const auto matches = [&](std::uint32_t number) { return is_alike(items[number - 1]); };
  const auto add = [&] {
    items.push_back(std::forward<Item>(item));
    return static_cast<std::uint32_t>(items.size());
  };
  return index.find_or_add(hash, matches, add).first - 1;
}

template <class Number>
std::string_view bytes_of(const Number* numbers, std::size_t count) {
  return {reinterpret_cast<const char*>(numbers), count * sizeof(Number)};
}

}  // namespace

std::uint32_t Code::add(const Binary& binary) {
  return place_of(binary, hash_of(binary.path), binary_ids_, binaries_,
                  [&](const Binary& it) { return it == binary; });
}

AddressId Code::add(std::uint32_t binary, std::uint64_t offset) {
  return place_of(Address{binary, offset}, hash_of(bytes_of(&offset, 1)), address_ids_, addresses_,
                  [&](const Address& it) { return it.binary == binary && it.offset == offset; });
}

AddressId Code::add(Address address) {
  const AddressId id = add(address.binary, address.offset);
  if (!addresses_[id].symbol) addresses_[id].symbol = std::move(address.symbol);
  return id;
}

StackId Code::add(const Stack& stack) {
  return place_of(stack, hash_of(bytes_of(stack.data(), stack.size())), stack_ids_, stacks_,
                  [&](const Stack& it) { return it == stack; });
}

StackId Code::add(Stack&& stack) {
  const std::uint64_t hash = hash_of(bytes_of(stack.data(), stack.size()));
  const auto is_alike = [&](const Stack& it) { return it == stack; };
  return place_of(std::move(stack), hash, stack_ids_, stacks_, is_alike);
}

std::vector<AddressId> Code::learn_from(const Code& other) {
  std::vector<std::uint32_t> moved_binaries;
  moved_binaries.reserve(other.binaries_.size());
  for (const Binary& binary : other.binaries_) moved_binaries.push_back(add(binary));

  std::vector<AddressId> moved_addresses;
  moved_addresses.reserve(other.addresses_.size());
  for (const Address& theirs : other.addresses_) {
    moved_addresses.push_back(add(moved_binaries[theirs.binary], theirs.offset));
    if (Address& ours = addresses_[moved_addresses.back()]; !ours.symbol)
      ours.symbol = theirs.symbol;
  }
  return moved_addresses;
}

std::vector<StackId> Code::merge(const Code& other) {
  const std::vector<AddressId> moved_addresses = learn_from(other);
  std::vector<StackId> moved_stacks;
  moved_stacks.reserve(other.stacks_.size());
  Stack stack;
  for (const Stack& theirs : other.stacks_) {
    stack = theirs;
    for (AddressId& id : stack) id = moved_addresses[id];
    moved_stacks.push_back(add(stack));
  }
  return moved_stacks;
}

bool Code::explains(const Binary& binary, std::uint64_t offset) const {
  const AddressId number = address_ids_.find(hash_of(bytes_of(&offset, 1)), [&](AddressId it) {
    return addresses_[it - 1].offset == offset && binary_of(it - 1) == binary;
  });
  return number != 0 && addresses_[number - 1].symbol;
}

std::size_t Code::count_unexplained() const {
  return static_cast<std::size_t>(std::count_if(addresses_.begin(), addresses_.end(),
                                                [](const Address& it) { return !it.symbol; }));
}

}  // namespace kp
