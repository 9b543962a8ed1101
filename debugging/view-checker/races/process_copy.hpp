// Runs work in a copy of the process, which the program never hears of and which can change nothing
// outside itself. Only the calling thread comes along, so the work may use no lock and no heap.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <utility>
#include <vector>

namespace kp::check {

enum class Ending : std::uint8_t { crashed, whole, too_long, system_call, unknown_code, no_copy };

/// Zeros that the process shares with its copies. Only the pages that are touched cost anything.
class SharedMemory {
 public:
  explicit SharedMemory(std::uint64_t bytes);
  ~SharedMemory();
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;

  /// Null if the system refused.
  template <class T>
  T* as() const {
    return static_cast<T*>(start_);
  }

 private:
  std::uint64_t bytes_;
  void* start_;
};

class ProcessCopies {
 public:
  /// What the process shares with files or other processes by now, a copy can only read.
  ProcessCopies();

  /// The work may make copies in its turn.
  template <class Work>
  Ending run(const Work& work) const {
    return run_wrapped(std::cref(work));  // So it takes no heap.
  }

 private:
  Ending run_wrapped(const std::function<void()>& work) const;

  std::vector<std::pair<std::uintptr_t, std::uintptr_t>> shared_;
};

// These are for the work.

[[noreturn]] void end_copy(Ending ending);
/// Zeros that last as long as the copy.
void* map_in_copy(std::uint64_t bytes, bool is_code = false);
void* allocate_in_copy(std::uint64_t bytes);

template <class T>
struct CopyAllocator {
  using value_type = T;

  CopyAllocator() = default;
  template <class Other>
  explicit CopyAllocator(const CopyAllocator<Other>& /*other*/) {}
  // NOLINTNEXTLINE(bugprone-sizeof-expression): containers ask for pointers too.
  T* allocate(std::size_t count) { return static_cast<T*>(allocate_in_copy(count * sizeof(T))); }
  void deallocate(T* /*start*/, std::size_t /*count*/) {}
  bool operator==(const CopyAllocator& /*other*/) const { return true; }
  bool operator!=(const CopyAllocator& /*other*/) const { return false; }
};
template <class T>
using CopyVector = std::vector<T, CopyAllocator<T>>;
template <class Key, class T>
using CopyMap = std::map<Key, T, std::less<>, CopyAllocator<std::pair<const Key, T>>>;

}  // namespace kp::check
