// Where the loader looks for a library's symbols after the global scope: in the library that was
// given to `dlopen`, and then breadth first in all that this one needs.
#pragma once

#include "loaded_object.hpp"

namespace kp::mpi {

class LocalScope {
 public:
  /// The work is put off until the first question.
  explicit LocalScope(const LoadedObject& member) : member_(member) {}
  ~LocalScope();
  LocalScope(const LocalScope&) = delete;
  LocalScope& operator=(const LocalScope&) = delete;

  /// The first definition that is not one of our wrappers, or null.
  void* find(const char* symbol);
  bool holds(const void* address);

 private:
  struct Entry {
    LoadedObject object;
    bool is_queued;
    std::size_t queue;  ///< Not of this object: the entry that has this place in the queue.
  };

  void prepare();
  void enqueue(std::size_t index);
  void clear_queue();
  /// `count_` if there is none.
  std::size_t first_named(const char* name) const;
  const LoadedObject& queued(std::size_t place) const {
    return entries_[entries_[place].queue].object;
  }

  const LoadedObject& member_;
  Entry* entries_ = nullptr;
  std::size_t capacity_ = 0;
  std::size_t count_ = 0;
  std::size_t queue_size_ = 0;
};

}  // namespace kp::mpi
