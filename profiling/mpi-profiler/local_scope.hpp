// Where the loader looks for a library's symbols after the global scope: in the library that was
// given to `dlopen`, and then breadth first in all that this one needs.
#pragma once

#include <sys/mman.h>

#include "loaded_object.hpp"
#include "preload.hpp"
#include "runtime/base/scope.hpp"

namespace kp::mpi {

class LocalScope : NotCopyable {
 public:
  /// The work is put off until the first question.
  explicit LocalScope(const LoadedObject& member) : member_(member) {}
  ~LocalScope() {
    if (entries_ != nullptr) munmap(entries_, capacity_ * sizeof(Entry));
  }

  /// The first definition that is not one of our wrappers, or null.
  void* find(const char* symbol) {
    for (const Entry* it = root(); it != nullptr; it = it->next) {
      void* found = it->object.definition(symbol);
      if (found != nullptr && it->object.definition(kPreloadSymbol) == nullptr) return found;
    }
    return nullptr;
  }

  bool holds(const void* address) {
    for (const Entry* it = root(); it != nullptr; it = it->next) {
      if (it->object.holds(address)) return true;
    }
    return false;
  }

 private:
  struct Entry {
    LoadedObject object;
    bool needs_member;  ///< Or is it.
    Entry* next;        ///< In the scope.
  };

  const Entry* root() {
    if (capacity_ > 0) return root_;
    list_objects();
    // Of all that need the member, the one that was loaded first has brought it in.
    for (std::size_t index = count_; index-- > 0;) {
      Entry& entry = entries_[index];
      if (root_ != nullptr)
        for_each_needed(entry, [&](const Entry& it) { entry.needs_member |= it.needs_member; });
      if (entry.needs_member) root_ = &entry;
    }
    for (Entry *entry = root_, *last = root_; entry != nullptr; entry = entry->next) {
      for_each_needed(*entry, [&](Entry& it) {
        if (it.next != nullptr || &it == last) return;
        last->next = &it;
        last = &it;
      });
    }
    return root_;
  }

  void list_objects() {
    capacity_ = LoadedObject::count();
    // Not `malloc`, which may be that of a library whose constructors have not run.
    void* memory = mmap(nullptr, capacity_ * sizeof(Entry), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return;  // NOLINT(performance-no-int-to-ptr)
    entries_ = static_cast<Entry*>(memory);
    for_each_loaded_object([&](const dl_phdr_info& info) {
      if (count_ < capacity_)
        entries_[count_++] = {LoadedObject(info), info.dlpi_name == member_.path(), nullptr};
    });
  }

  /// A name means the first object that answers to it.
  template <class Visit>
  void for_each_needed(const Entry& entry, Visit visit) {
    entry.object.for_each_needed([&](const char* name) {
      for (std::size_t index = 0; index < count_; ++index) {
        if (entries_[index].object.answers_to(name)) return visit(entries_[index]);
      }
    });
  }

  const LoadedObject& member_;
  Entry* entries_ = nullptr;  // In the order of their loading.
  std::size_t capacity_ = 0;
  std::size_t count_ = 0;
  Entry* root_ = nullptr;
};

}  // namespace kp::mpi
