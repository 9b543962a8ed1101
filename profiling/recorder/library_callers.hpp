// Who is behind the I/O of C++ streams, Fortran and file formats, whose libraries call the C
// library.
#pragma once

#include <deque>
#include <mutex>

#include "runtime/base/system.hpp"
#include "runtime/base/text.hpp"
#include "support/source/binary_file.hpp"
#include "support/source/known_stack.hpp"

namespace kp {

/// A signal's handler that prints or exits comes here too, maybe while the heap is locked.
class LibraryCallers {
 public:
  void find_libraries() {
    for_each_loaded_object([&](const dl_phdr_info& object) {
      const std::string_view name = file_name_of(object.dlpi_name);
      for (const char* library : {"libstdc++", "libc++", "libgfortran", "libhdf5", "libnetcdf"}) {
        for (int i = 0; starts_with(name, library) && i < object.dlpi_phnum; ++i) {
          const auto& segment = object.dlpi_phdr[i];
          if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0)
            spans_.emplace_back(object.dlpi_addr + segment.p_vaddr, segment.p_memsz);
        }
      }
    });
  }

  bool has(const void* caller) const {
    return std::any_of(spans_.begin(), spans_.end(), [&](const auto& span) {
      return reinterpret_cast<std::uintptr_t>(caller) - span.first < span.second;
    });
  }

  /// The frames above `base`. Null if there are too many stacks, or another thread is here.
  const KnownStack* stack_at(const void* base) {
    constexpr std::size_t kMostStacks = 256;
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) return nullptr;
    // Those of a loop come in turn, so the search starts at the latest.
    for (std::size_t step = 0, next = latest_; step < stacks_.size(); ++step) {
      if (stacks_[next].is_at(base)) return &stacks_[latest_ = next];
      if (++next == stacks_.size()) next = 0;
    }
    if (stacks_.size() == kMostStacks) return nullptr;
    const int saved = errno;
    const KnownStack* added = nullptr;
    try {
      added = &stacks_.emplace_back(KnownStack::unwind(base));
      latest_ = stacks_.size() - 1;
    } catch (const std::bad_alloc&) {
      added = nullptr;
    }
    errno = saved;
    return added;
  }

 private:
  std::vector<std::pair<std::uintptr_t, std::size_t>> spans_;  // The start and size of their code.
  std::mutex mutex_;
  std::deque<KnownStack, ShelterAllocator<KnownStack>> stacks_;
  std::size_t latest_ = 0;
};

}  // namespace kp
