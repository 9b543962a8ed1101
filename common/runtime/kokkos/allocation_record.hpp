// What Kokkos keeps about a View or a block of kokkos_malloc, the same from release 3.0 to 5.0.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace kp {

/// Builds for AMD's GPUs have twice that.
inline constexpr std::uint64_t kHeaderBytes = 128;

/// The start of the block, before the data.
struct StoredHeader {
  std::uintptr_t record;
  std::array<char, kHeaderBytes - 8> text;

  static constexpr std::size_t kLongestLabel = sizeof(text) - 1;
  std::string_view label() const { return {text.data(), strnlen(text.data(), kLongestLabel)}; }
};

/// A copy of the start of a SharedAllocationRecord, which is on the host's heap.
struct StoredRecord {
  StoredRecord() = default;
  /// Left in memory, the copy could be taken for a record by a later search.
  ~StoredRecord() { *static_cast<volatile std::uintptr_t*>(&virtual_functions) = 0; }
  StoredRecord(const StoredRecord&) = delete;
  StoredRecord& operator=(const StoredRecord&) = delete;

  std::uintptr_t virtual_functions = 0;
  std::uintptr_t block = 0;
  std::uint64_t bytes = 0;  ///< With the header.
  std::uintptr_t deallocate = 0;
  std::uint32_t references = 0;  ///< In a debug build, part of a pointer.
};

/// The size of the header, if a record of `record_bytes` fits the size that Kokkos announced; or 0.
constexpr std::uint64_t header_bytes_of(std::uint64_t record_bytes, std::uint64_t announced) {
  // Of an empty View, Kokkos announces the size of the header.
  const std::uint64_t bytes = record_bytes == announced ? announced : record_bytes - announced;
  return bytes == kHeaderBytes || bytes == 2 * kHeaderBytes ? bytes : 0;
}

}  // namespace kp
