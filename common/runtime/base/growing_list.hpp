#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/base/shelter.hpp"

namespace kp {

/// A list that only grows, so that any thread, and a signal handler, may walk it without a lock.
template <class T>
class GrowingList {
 public:
  T& add(std::unique_ptr<T> value) {
    auto node = std::make_unique<Node>();
    node->value = std::move(value);
    const std::lock_guard lock(mutex_);
    std::atomic<Node*>& link = nodes_.empty() ? first_ : nodes_.back()->next;
    link = nodes_.emplace_back(std::move(node)).get();
    return *nodes_.back()->value;
  }

  template <class Matches>
  T* find(Matches matches) const {
    for (Node* node = first_; node != nullptr; node = node->next) {
      if (matches(*node->value)) return node->value.get();
    }
    return nullptr;
  }

  /// In the order of adding.
  template <class Visit>
  void for_each(Visit visit) const {
    for (Node* node = first_; node != nullptr; node = node->next) visit(*node->value);
  }

 private:
  struct Node : Sheltered {
    std::unique_ptr<T> value;
    std::atomic<Node*> next{nullptr};
  };

  std::atomic<Node*> first_{nullptr};
  std::mutex mutex_;
  std::vector<std::unique_ptr<Node>> nodes_;
};

}  // namespace kp
