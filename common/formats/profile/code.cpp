#include "formats/profile/code.hpp"

#include <algorithm>

namespace kp {
namespace {

template <class Key, class Item>
std::uint32_t number_in(std::map<Key, std::uint32_t>& numbers, const Key& key,
                        std::vector<Item>& items, const Item& item) {
  const auto [entry, is_new] = numbers.try_emplace(key, static_cast<std::uint32_t>(items.size()));
  if (is_new) items.push_back(item);
  return entry->second;
}

}  // namespace

std::uint32_t Code::add(const Binary& binary) {
  return number_in(binary_ids_, {binary.path, binary.identity}, binaries_, binary);
}

AddressId Code::add(std::uint32_t binary, std::uint64_t offset) {
  return number_in(address_ids_, {binary, offset}, addresses_, {binary, offset});
}

AddressId Code::add(Address address) {
  const AddressId id = add(address.binary, address.offset);
  if (!addresses_[id].symbol) addresses_[id].symbol = std::move(address.symbol);
  return id;
}

StackId Code::add(const Stack& stack) { return number_in(stack_ids_, stack, stacks_, stack); }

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
  for (Stack stack : other.stacks_) {
    for (AddressId& id : stack) id = moved_addresses[id];
    moved_stacks.push_back(add(stack));
  }
  return moved_stacks;
}

std::size_t Code::count_unexplained() const {
  return static_cast<std::size_t>(std::count_if(addresses_.begin(), addresses_.end(),
                                                [](const Address& it) { return !it.symbol; }));
}

}  // namespace kp
