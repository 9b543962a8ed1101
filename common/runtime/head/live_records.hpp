// Finds the Views that exist, with no event, by the records that Kokkos keeps on the host's heap.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "runtime/base/own_memory.hpp"

namespace kp {

struct LiveRecord {
  std::uintptr_t address;
  std::uintptr_t block;
  std::uint64_t bytes;  ///< With the header.
  std::string space;    ///< Empty for one whose name we cannot tell.
  std::optional<std::string> label;
  bool is_new;  ///< Its View is still being made.
};

struct AddressRange {
  std::uintptr_t start;
  std::uintptr_t end;
};

/// Only reads, and through the kernel, so the program's threads may go on. Make one for each use.
class LiveRecords {
 public:
  LiveRecords();

  /// False where the system shows a process neither its memory nor its mappings.
  bool is_usable() const { return memory_.is_usable() && !binaries_.empty(); }
  bool is_mapped(std::uintptr_t address) const;

  std::optional<LiveRecord> at(std::uintptr_t address);
  std::optional<LiveRecord> of_host_block(std::uintptr_t block);

  /// Adds those that lie outside `skipped`. False if it stopped at its limit.
  bool search(std::vector<AddressRange> skipped, std::vector<LiveRecord>& found);

 private:
  struct Class {
    bool is_record = false;
    bool has_elements = false;  ///< A View's; those of kokkos_malloc have none.
    std::string space;
  };

  const Class& class_with(std::uintptr_t virtual_functions);
  bool is_in_binary(std::uintptr_t address) const;
  std::optional<std::string> string_at(std::uintptr_t address) const;
  bool search_in(AddressRange range, std::vector<LiveRecord>& found);

  OwnMemory memory_;
  std::vector<AddressRange> binaries_;
  std::vector<AddressRange> heaps_;  // In the order of the search.
  std::unordered_map<std::uintptr_t, Class> classes_;
  std::vector<std::uint64_t> words_;
  std::uint64_t bytes_left_ = 0;
};

}  // namespace kp
