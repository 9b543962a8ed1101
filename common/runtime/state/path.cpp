#include "runtime/state/path.hpp"

#include "runtime/kokkos/names.hpp"

namespace kp {

std::string readable_name(const Path& path, bool kokkos_mangles, CopyNaming naming) {
  if (path.copy != nullptr) return name_of_copy(*path.copy, naming);
  return is_kernel(path.kind) ? readable_name(path.label(), kokkos_mangles)
                              : std::string(path.label());
}

PathTable::PathTable() : paths_(1) {
  latest_ = &root();
  root().successor = &root();
}

std::pair<Path*, bool> PathTable::find(Path* parent, Kind kind, std::uint32_t detail,
                                       std::string_view label) {
  const std::uint64_t place = (std::uint64_t{parent->index} << 32U) + detail * 16 + index_of(kind);
  const auto matches = [&](const Path* path) {
    return path->parent == parent && path->kind == kind && path->detail == detail &&
           path->label() == label;
  };
  const auto found = index_.find_or_add(hash_of(label, place), matches, [&] {
    Path added;
    added.text = keep_label(label).data();
    added.text_size = static_cast<std::uint32_t>(label.size());
    added.parent = parent;
    added.successor = &root();
    added.kind = kind;
    added.detail = detail;
    added.index = static_cast<std::uint32_t>(paths_.size());
    return &paths_.emplace_back(added);
  });
  latest_->successor = found.first;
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
