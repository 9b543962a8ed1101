#pragma once

#include <cstdlib>
#include <cstring>
#include <string>

#include "support/stand_in.hpp"

namespace kp::test {

/// A block of doubles with a header and a record like Kokkos's, in the host's memory whatever
/// space it is said to be in. Its record names no element type.
class PretendView {
 public:
  PretendView(const StandIn& kokkos, std::string label, std::size_t size, std::string in = "Host")
      : kokkos_(kokkos),
        label_(std::move(label)),
        space_(std::move(in)),
        block_(static_cast<char*>(std::malloc(kHeader + 8 * size))),
        record_{nullptr, block_, kHeader + 8 * size, nullptr, 1} {
    kokkos_.allocate(label_, reinterpret_cast<std::uintptr_t>(block_), 8 * size, space_);
    const void* record = &record_;
    std::memset(block_, 0, kHeader);
    std::memcpy(block_, &record, sizeof(record));
    label_.copy(block_ + sizeof(record), kHeader - sizeof(record) - 1);
  }
  ~PretendView() {
    kokkos_.free(label_, reinterpret_cast<std::uintptr_t>(block_), record_.bytes - kHeader, space_);
    std::free(block_);
  }
  PretendView(const PretendView&) = delete;
  PretendView& operator=(const PretendView&) = delete;

  double* data() const { return reinterpret_cast<double*>(block_ + kHeader); }

 private:
  static constexpr std::size_t kHeader = 128;
  struct Record {
    const void* virtual_functions;
    const void* block;
    std::size_t bytes;
    const void* deallocate;
    std::size_t references;
  };

  const StandIn& kokkos_;
  std::string label_;
  std::string space_;
  char* block_;
  Record record_;
};

}  // namespace kp::test
