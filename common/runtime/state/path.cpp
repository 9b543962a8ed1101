#include "runtime/state/path.hpp"

#include "runtime/kokkos/names.hpp"

namespace kp {
namespace {

std::size_t hash_of_key(const PathKey& key) {
  return hash_of(key.label,
                 (std::uint64_t{key.parent->index} << 32U) + key.detail * 16 + index_of(key.kind));
}

auto matcher_for(const PathKey& key) {
  return [&key](const Path* path) {
    return path->parent == key.parent && path->kind == key.kind && path->detail == key.detail &&
           path->folding == key.folding && path->label() == key.label;
  };
}

}  // namespace

std::string readable_name(const Path& path, bool kokkos_mangles, CopyNaming naming) {
  if (path.copy != nullptr) return name_of_copy(*path.copy, naming);
  return is_kernel(path.kind) ? readable_name(path.label(), kokkos_mangles)
                              : std::string(path.label());
}

PathTable::PathTable() : paths_(1) {
  latest_ = &root();
  root().successor = &root();
}

bool PathTable::has(const PathKey& key) const {
  return index_.find(hash_of_key(key), matcher_for(key)) != nullptr;
}

bool PathTable::has_label(std::string_view label) const {
  return !labels_.find(hash_of(label), [&](std::string_view kept) { return kept == label; })
              .empty();
}

std::pair<Path*, bool> PathTable::find_or_add(const PathKey& key) {
  const auto found = index_.find_or_add(hash_of_key(key), matcher_for(key), [&] {
    Path added{};
    added.text = keep_label(key.label).data();
    added.text_size = static_cast<std::uint32_t>(key.label.size());
    added.parent = key.parent;
    added.successor = &root();
    added.kind = key.kind;
    added.detail = key.detail;
    added.folding = key.folding;
    added.host_kernel = key.parent->host_kernel;
    added.index = static_cast<std::uint32_t>(paths_.size());
    return &paths_.emplace_back(added);
  });
  // A folded path is never guessed: the head must note the label that it stands for.
  if (key.folding == Folding::none) latest_->successor = found.first;
  latest_ = found.first;
  return found;
}

// Each label once, and side by side, so that a loop over thousands of them stays in the cache.
std::string_view PathTable::keep_label(std::string_view label) {
  if (label.empty()) return "";
  const auto matches = [&](std::string_view kept) { return kept == label; };
  const auto copy = [&] {
    auto* bytes = static_cast<char*>(label_bytes_.allocate(label.size() + 1, 1));
    bytes[label.copy(bytes, label.size())] = '\0';
    return std::string_view(bytes, label.size());
  };
  return labels_.find_or_add(hash_of(label), matches, copy).first;
}

}  // namespace kp
