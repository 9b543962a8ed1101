// Memory outside the program's heap, between guard pages. What must be readable after a crash lives
// here, since a program that runs over the end of a View overwrites the heap before it dies.
//
// A mapped file would also survive SIGKILL, but shared file systems handle those badly.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace kp {

/// Aligned to 128 bytes. Throws std::bad_alloc. Any library of the chain may give it back.
void* take_shelter(std::size_t bytes);
void leave_shelter(void* block, std::size_t bytes) noexcept;

/// Whole pages between two that no access gets past; null if there are none to be had.
void* map_between_guards(std::size_t bytes);
void unmap_between_guards(void* pages, std::size_t bytes);

template <class T>
struct ShelterAllocator {
  using value_type = T;

  ShelterAllocator() = default;
  template <class Other>
  ShelterAllocator(const ShelterAllocator<Other>& /*other*/) {}

  // NOLINTBEGIN(bugprone-sizeof-expression): T may be a pointer.
  T* allocate(std::size_t count) { return static_cast<T*>(take_shelter(count * sizeof(T))); }
  void deallocate(T* block, std::size_t count) { leave_shelter(block, count * sizeof(T)); }
  // NOLINTEND(bugprone-sizeof-expression)

  bool operator==(const ShelterAllocator& /*other*/) const { return true; }
  bool operator!=(const ShelterAllocator& /*other*/) const { return false; }
};

template <class T>
using ShelteredVector = std::vector<T, ShelterAllocator<T>>;
using ShelteredString = std::basic_string<char, std::char_traits<char>, ShelterAllocator<char>>;

/// A base for classes whose `new` takes shelter.
struct Sheltered {
  // NOLINTNEXTLINE(misc-new-delete-overloads): the sized form below is its match.
  static void* operator new(std::size_t bytes) { return take_shelter(bytes); }
  static void operator delete(void* block, std::size_t bytes) { leave_shelter(block, bytes); }
};

}  // namespace kp
