#include "runtime/state/path.hpp"

#include <algorithm>

#include "runtime/kokkos/names.hpp"

namespace kp {

std::string readable_name(const Path& path, bool kokkos_mangles, CopyNaming naming) {
  if (path.copy != nullptr) return name_of_copy(*path.copy, naming);
  return is_kernel(path.kind) ? readable_name(path.label(), kokkos_mangles)
                              : std::string(path.label());
}

PathTable::PathTable() : paths_(1) {
  latest_ = &root();
  root().successor = root().former_successor = root().next_sampled = &root();
}

bool PathTable::has_label(std::string_view label) const {
  return !labels_.find(hash_of(label), [&](std::string_view kept) { return kept == label; })
              .empty();
}

Path& PathTable::make(const PathKey& key) {
  Path added{};
  added.text = keep_label(key.label).data();
  added.text_size = static_cast<std::uint32_t>(key.label.size());
  added.parent = key.parent;
  added.successor = added.former_successor = added.next_sampled = &root();
  added.kind = key.kind;
  added.detail = key.detail;
  added.folding = key.folding;
  added.host_kernel = key.parent->host_kernel;
  added.index = static_cast<std::uint32_t>(paths_.size());
  return paths_.emplace_back(added);
}

Path& PathTable::add(const PathKey& key) {
  const auto fits = [&](const Path* known) { return key.fits(*known); };
  const auto found = index_.find_or_add(key.hash(), fits, [&] { return &make(key); });
  follow_with(*found.first);
  return *found.first;
}

Path& PathTable::add_twin(const Path& model, std::string_view label) {
  Path& twin = make({model.parent, model.kind, model.detail, label, model.folding});
  twin.copy = model.copy;
  return twin;
}

// Each label once, and side by side, so that a loop over thousands of them stays in the cache.
std::string_view PathTable::keep_label(std::string_view label) {
  if (label.empty()) return "";
  const auto matches = [&](std::string_view kept) { return kept == label; };
  const auto copy = [&] {
    constexpr std::size_t kBlockBytes = 16383;  // A string adds a null.
    if (label_blocks_.empty() ||
        label_blocks_.back().capacity() - label_blocks_.back().size() <= label.size())
      label_blocks_.emplace_back().reserve(std::max(kBlockBytes, label.size() + 1));
    ShelteredString& block = label_blocks_.back();
    const std::string_view kept(block.data() + block.size(), label.size());
    block.append(label).push_back('\0');
    return kept;
  };
  return labels_.find_or_add(hash_of(label), matches, copy).first;
}

}  // namespace kp
