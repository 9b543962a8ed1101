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

/// No signal handler may call those libraries, so their calls can be unwound.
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
    if (latest_ != nullptr && latest_->is_at(base)) return latest_;
    for (const KnownStack& it : stacks_) {
      if (it.is_at(base)) return latest_ = &it;
    }
    if (stacks_.size() == kMostStacks) return nullptr;
    const int saved = errno;
    try {
      latest_ = &stacks_.emplace_back(KnownStack::unwind(base));
    } catch (const std::bad_alloc&) {
      latest_ = nullptr;
    }
    errno = saved;
    return latest_;
  }

 private:
  std::vector<std::pair<std::uintptr_t, std::size_t>> spans_;  // The start and size of their code.
  std::mutex mutex_;
  std::deque<KnownStack> stacks_;
  const KnownStack* latest_ = nullptr;
};

}  // namespace kp
