#include "runtime/path.hpp"

namespace kp {

PathTable::PathTable() : slots_(64), paths_(1) {
  latest_ = &root();
  root().successor = &root();
}

std::pair<Path*, bool> PathTable::find(Path* parent, Kind kind, std::uint32_t detail,
                                       std::string_view label) {
  constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  const std::uint64_t place = (std::uint64_t{parent->index} << 32U) + detail * 16 + index_of(kind);
  const std::size_t hash = std::hash<std::string_view>()(label) + (place * kGoldenRatio >> 32U);

  const std::size_t mask = slots_.size() - 1;
  std::size_t at = hash & mask;
  for (; slots_[at].path != nullptr; at = (at + 1) & mask) {
    Path* path = slots_[at].path;
    if (slots_[at].hash == hash && path->parent == parent && path->kind == kind &&
        path->detail == detail && path->label() == label) {
      latest_->successor = path;
      latest_ = path;
      return {path, false};
    }
  }

  Path added;
  added.text = labels_.emplace(label).first->c_str();
  added.text_size = static_cast<std::uint32_t>(label.size());
  added.parent = parent;
  added.successor = &root();
  added.kind = kind;
  added.detail = detail;
  added.index = static_cast<std::uint32_t>(paths_.size());
  Path* path = &paths_.emplace_back(added);
  slots_[at] = {hash, path};
  if (paths_.size() * 2 > slots_.size()) grow();
  latest_->successor = path;
  latest_ = path;
  return {path, true};
}

void PathTable::grow() {
  std::vector<Slot> larger(slots_.size() * 2);
  const std::size_t mask = larger.size() - 1;
  for (const Slot& slot : slots_) {
    if (slot.path == nullptr) continue;
    std::size_t at = slot.hash & mask;
    while (larger[at].path != nullptr) at = (at + 1) & mask;
    larger[at] = slot;
  }
  slots_ = std::move(larger);
}

}  // namespace kp
